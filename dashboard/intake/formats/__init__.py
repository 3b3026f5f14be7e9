"""One reader for each format of file. `sniffing` picks it from the first bytes."""
