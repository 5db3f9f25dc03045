"""Games, agents, and the referee that plays them and writes down what happened."""
