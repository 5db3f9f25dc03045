"""`nnue`: a small value network over patterns of cells, learned from its own searches."""
