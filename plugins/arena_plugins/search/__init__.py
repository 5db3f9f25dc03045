"""Agents that search the game's own rules, and do not learn."""
