"""What the lessons share: their parts, their formulas and pictures, and the page that shows one."""
