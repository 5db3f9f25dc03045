"""What runs in a Python bot's own process. It imports the engine only for a bot that needs it."""
