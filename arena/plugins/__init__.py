"""Finding plugins, and the specs and options through which they describe themselves."""
