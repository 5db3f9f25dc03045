"""Agents that follow fixed rules: the floor of a table, and a reference for each game."""
