"""From the names of agents to entrants that any process can build."""
