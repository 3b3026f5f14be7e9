"""One reader per file format. `sniffing` selects the reader, and `content` defines what readers return."""
