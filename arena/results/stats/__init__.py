"""Ratings, intervals and sequential tests: arrays in, numbers out, with no notion of a game."""
