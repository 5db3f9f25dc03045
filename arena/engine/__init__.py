"""Games, agents and the loops over them, interpreted or compiled."""
