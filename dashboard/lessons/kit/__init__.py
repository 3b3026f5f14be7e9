"""Code that the lessons share: their data types, formulas and pictures, and the lesson page."""
