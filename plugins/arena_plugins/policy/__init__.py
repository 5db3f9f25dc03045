"""Learners that train a policy by gradients."""
