"""The live component: blocks as HTML, the slider's lookup table, and their scripts and styles."""
