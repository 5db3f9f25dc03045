"""Arena's games as other libraries' environments."""
