"""Learners of values, which play the action that is worth most."""
