"""`ppo`: proximal policy optimisation."""
