"""A run or a model as one HTML page that needs no network."""
