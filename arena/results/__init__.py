"""From stored games to standings, and from standings to text."""
