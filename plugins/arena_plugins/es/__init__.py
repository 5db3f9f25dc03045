"""Evolution strategies over an MLP policy."""
