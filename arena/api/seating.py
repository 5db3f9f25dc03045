"""Who sits where in a game that is watched or played."""

import contextlib
from collections.abc import Iterator, Sequence

from arena.engine.openings import Openings
from arena.engine.referee import LabelledAgent
from arena.engine.seeds import Purpose, secret_seed
from arena.errors import InputError
from arena.loading.agents import LoadedAgents
from arena.loading.context import Context
from arena.loading.recipes import Entrant
from arena.loading.roster import AgentLike, distinct
from arena.terminal import notice
from arena.views.moments import Moment, Person, Series, live_moments, seen_from

Seats = Sequence[Entrant | LabelledAgent]
"""A person is a `LabelledAgent` already, and an entrant has yet to be loaded."""


def fill_seats(context: Context, agents: Sequence[AgentLike], count: int) -> list[Entrant]:
    """An entrant for each of `count` seats. Copies of the last one named take those left."""
    game, label = context.game, context.source.label
    entrants = context.roster.entrants(agents)
    if game.rules.team and len(entrants) != 1:
        raise InputError(f"{label} is a team game, so it takes one agent, not {len(entrants)}")
    if not 1 <= len(entrants) <= count:
        beside = " beside you" if count < game.players else ""
        raise InputError(f"{label} seats {count}{beside}, not {len(entrants)}")
    entrants += entrants[-1:] * (count - len(entrants))
    return entrants if game.rules.team else distinct(entrants)


def seats_with_people(
    context: Context, agents: Sequence[AgentLike], second: bool, seat: int | None
) -> Seats:
    game, label = context.game, context.source.label
    if game.players == 1 and (agents or second):
        raise InputError(f"{label} has one player, so no opponent; `arena watch` shows an agent")
    if second and seat is not None:
        raise InputError("give --second or --seat, not both")
    if seat is not None and (type(seat) is not int or not 0 <= seat < game.players):
        raise InputError(f"--seat should be from 0 to {game.players - 1} in {label}, not {seat!r}")
    you = LabelledAgent("you", Person(game))
    if game.players == 1:
        return [you]
    if agents:
        seats: list[Entrant | LabelledAgent] = [*fill_seats(context, agents, game.players - 1)]
        seats.insert(1 if second else seat or 0, you)
        return seats
    if second:
        raise InputError("--second needs an agent to move first")
    if seat is not None:
        raise InputError("--seat needs an agent for the other seats")
    if game.rules.simultaneous:
        raise InputError(
            f"in {label} all choose at once, and people at one screen would see each other's "
            "choices; name an agent for the other seats"
        )
    count = "two" if game.players == 2 else game.players
    notice(f"With no agent named, {count} people take turns.")
    if game._hides_actions:
        notice("Each position is shown from the mover's side, so the others must look away.")
    return [LabelledAgent(f"player {each + 1}", Person(game)) for each in range(game.players)]


def people_in(seats: Seats) -> dict[int, Person]:
    return {
        seat: taken.agent
        for seat, taken in enumerate(seats)
        if isinstance(taken, LabelledAgent) and isinstance(taken.agent, Person)
    }


@contextlib.contextmanager
def series(
    context: Context, seats: Seats, default_seed: int, default_plies: int
) -> Iterator[Series]:
    game, flags, people = context.game, context.flags, people_in(seats)
    default_seed = secret_seed() if flags.sandbox else default_seed
    seed = default_seed if flags.seed is None else flags.seed
    plies = default_plies if flags.opening_plies is None else flags.opening_plies
    openings = Openings(game, plies, seed, Purpose.MATCH)
    with contextlib.closing(LoadedAgents(game)) as loaded:
        agents = iter(_load(loaded, [each for each in seats if isinstance(each, Entrant)], context))
        seated = [each if isinstance(each, LabelledAgent) else next(agents) for each in seats]

        def games(round_: int) -> Iterator[Moment]:
            (opening,) = openings.of(range(round_, round_ + 1))
            moments = live_moments(game, seated, seed, round_, opening)
            return seen_from(min(people), moments) if len(people) == 1 else moments

        yield games
        for player in seated:
            if log := player.agent.take_log().strip():
                notice(f"{player.label} printed:\n{log}")


def _load(loaded: LoadedAgents, entrants: list[Entrant], context: Context) -> list[LabelledAgent]:
    distinct = {entrant.info.label: entrant for entrant in entrants}
    admitted = loaded.admit([*distinct.values()], context.limits, bool(context.flags.isolate))
    by_label = dict(zip(distinct, admitted, strict=True))
    return loaded.seated([by_label[entrant.info.label] for entrant in entrants], context.limits)
