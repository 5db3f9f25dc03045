"""Scores many networks at once, for the learners that evolve them."""
