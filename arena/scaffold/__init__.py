"""The files that `arena new` writes."""
