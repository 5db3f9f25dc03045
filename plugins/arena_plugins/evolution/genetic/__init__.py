"""Genetic algorithms: `ga-agent` and `cns-agent`."""
