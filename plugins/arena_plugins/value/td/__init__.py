"""`td-agent`: an n-tuple network learns what afterstates are worth, by temporal differences."""
