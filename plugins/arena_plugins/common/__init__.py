"""What agents of any family share, apart from networks."""
