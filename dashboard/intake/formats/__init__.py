"""Bytes to cells, with one reader for each format. `sniffing` picks it, and `content` says what they give."""
