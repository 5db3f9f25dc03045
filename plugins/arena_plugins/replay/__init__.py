"""Replay memories, for the learners that look at a step more than once."""
