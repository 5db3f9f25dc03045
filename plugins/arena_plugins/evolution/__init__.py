"""Learners that improve a population of policies by their scores alone."""
