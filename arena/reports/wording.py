"""Figures as the page words them. Each function is a filter in the templates."""

from collections.abc import Callable
from datetime import datetime

from arena.results.result import Record


def grouped(count: int) -> str:
    return f"{count:,}"


def counted(count: float, noun: str) -> str:
    return f"{count:,.15g} {noun}{'' if count == 1 else 's'}"


def signed(rating: float) -> str:
    return f"{round(rating):+,}".replace("-", "\N{MINUS SIGN}") if round(rating) else "0"


def share(record: Record) -> float:
    """The share of the points, a draw being half a win."""
    games = record.wins + record.draws + record.losses
    return (record.wins + record.draws / 2) / games if games else 0.5


def percent(fraction: float) -> int:
    """0 and 100 are kept for clean sweeps."""
    nearest = round(round(100 * fraction, 9))  # So that two rivals' halves round to a sum of 100.
    return nearest if fraction in (0, 1) else min(max(nearest, 1), 99)


def duration(seconds: float) -> str:
    units = (("h", 3600), ("min", 60), ("s", 1), ("ms", 1e-3), ("µs", 1e-6))
    name, size = next((unit for unit in units if seconds >= unit[1]), ("ns", 1e-9))
    return f"{float(f'{seconds / size:.3g}'):g} {name}"


def day(timestamp: str) -> str:
    moment = datetime.fromisoformat(timestamp)
    return f"{moment.day} {moment:%B %Y}"


def last_line(text: str) -> str:
    """Of a traceback, the exception."""
    return text.strip().rpartition("\n")[2]


FILTERS: dict[str, Callable[..., object]] = {
    function.__name__: function
    for function in (grouped, counted, signed, share, percent, duration, day, last_line)
}
