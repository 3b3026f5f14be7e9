"""Each lesson is a module that holds one `LESSON`. `contents` lists them, and `kit` has what they share."""
