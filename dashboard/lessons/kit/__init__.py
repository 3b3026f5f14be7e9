"""What the lessons share: their shape, their formulas and pictures, and the page that shows one."""
