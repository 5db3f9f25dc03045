"""Shows games and runs to people: in a window, a terminal, a GIF or a web page."""
