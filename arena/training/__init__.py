"""The training loop that every learner shares."""
