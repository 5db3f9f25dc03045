"""What can be wrong with one position, in ordinary play and after a seat is eliminated."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from arena.checks.playthrough import Playthrough, Recording, Visible, first_index
from arena.engine.game import Game

_MOVES_AFTER = 200


def state_problem(game: Game, visible: Visible) -> str | None:
    player, score = visible.player, visible.score
    if not isinstance(player, Integral) or not 0 <= int(player) < game.players:
        return f"player is {player}, but the seats are {list(range(game.players))}"
    if score.shape != (game.players,) or score.dtype.kind not in "iuf":
        return f"score is {score}, not one number for each player; assign to state['score'][seat]"
    if not np.isfinite(score).all():
        return f"score is {score}, which is not finite"
    if game.rules.team and (score != score[0]).any():
        return f"score is {score}, but a team's seats share one; assign to state['score'][:]"
    if visible.truncated and not visible.done:
        return "truncated is set without done"
    return None


def legal_problem(game: Game, visible: Visible) -> str | None:
    if game.discrete and not visible.done and not visible.legal.any():
        return "no action is legal, but done is not set; end the game, or add a move that passes"
    return None


def bounds_problem(game: Game, visible: Visible) -> str | None:
    space, seen = game.rules.observation, visible.observation
    outside = ~((space.low <= seen) & (seen <= space.high) & np.isfinite(seen))
    if not outside.any():
        return None
    place = first_index(outside)
    bounds = f"{space.low[place]:g} to {space.high[place]:g}"
    return f"observation{list(place)} is {seen[place]:g}, outside its Box's {bounds}"


def after_forfeits(game: Game, recording: Recording) -> None:
    """The game must stay sound without the mover, and end if every seat forfeits."""
    played = recording.seed % (len(recording.moves) or 1)
    for culprits in ([int(recording.seen[played].player)], list(range(game.players))):
        play = Playthrough(game, recording.seed)  # Played again, as it may allow no copies.
        for move in recording.moves[:played]:
            play.play(move)
        with play.prefixing(f"once the seats {culprits} have forfeited here:"):
            _play_without(play, culprits)


def _play_without(play: Playthrough, culprits: Sequence[int]) -> None:
    for _ in range(_MOVES_AFTER):
        play.eliminate(culprits)
        seen = play.visible()
        for problem_in in (state_problem, legal_problem, bounds_problem):
            if problem := problem_in(play.game, seen):
                raise play.flaw(problem)
        if seen.done:
            return
        play.play(play.random_move())
