"""`maddpg`: an actor for each seat, and a critic that sees them all."""
