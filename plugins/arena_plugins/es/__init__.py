"""Evolution strategies: `es-agent`, and `optimise` for any objective."""

from arena_plugins.es.objective import optimise

__all__ = ["optimise"]
