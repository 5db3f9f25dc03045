"""Bots: agents written as one function, and agents that run in processes of their own."""
