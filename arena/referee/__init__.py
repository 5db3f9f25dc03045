"""Plays games between agents, checks every move, and writes down what happened."""
