"""What the user typed or configured: names, flags, `arena.toml` and local files."""
