"""Shows games to people, in a window, a terminal or a GIF, and replays stored ones."""
