"""The live component: blocks as HTML, the table of stops, and the script and styles that draw them."""
