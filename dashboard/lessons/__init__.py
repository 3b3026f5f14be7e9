"""The lessons. Each module defines one `LESSON`, `contents` lists them, and `kit` has their shared code."""
