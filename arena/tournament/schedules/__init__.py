"""Who plays whom. A schedule names the next wave of games from the results of those before."""

from arena.tournament.schedules.adaptive import Adaptive
from arena.tournament.schedules.base import Schedule
from arena.tournament.schedules.knockout import Knockout
from arena.tournament.schedules.round_robin import RoundRobin, Sequential
from arena.tournament.schedules.swiss import Swiss

SCHEDULES: dict[str, type[Schedule]] = {
    "round-robin": RoundRobin,
    "gauntlet": RoundRobin,
    "sequential": Sequential,
    "swiss": Swiss,
    "knockout": Knockout,
    "adaptive": Adaptive,
}
