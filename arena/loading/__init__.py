"""From what the user typed or configured to games, entrants and agents."""
