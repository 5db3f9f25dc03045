"""What every evolving learner reports."""

from arena import Array


def fitness_metrics(fitness: Array) -> dict[str, float]:
    """Of one generation's candidates. With no spread, there is nothing to select by."""
    return {
        "mean_fitness": float(fitness.mean()),
        "best_fitness": float(fitness.max()),
        "fitness_spread": float(fitness.std()),
    }
