"""Plays rounds of a game that an outside program judges."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arena.engine.agent import Agent, Forfeit
from arena.engine.forfeits import SeatForfeit, with_culprits_last
from arena.engine.game import Game
from arena.engine.judged import Judgement
from arena.engine.live import Batch
from arena.engine.recorder import Recorder
from arena.engine.records import FinishedGames
from arena.engine.seeds import Purpose, game_seeds
from arena.errors import ArenaError
from arena.terminal import notice_once


class CommandAgent(Agent):
    """An entrant that the judge runs, by this command line."""

    def __init__(self, game: Game, command: str) -> None:
        super().__init__(game)
        self.command = command

    def act(self, batch: Batch) -> list[None]:
        raise TypeError("only the game's judge can run it")


def judge_rounds(
    game: Game, agents: Sequence[Agent], run_seed: int, rounds: range, stand_in: str
) -> FinishedGames:
    """As `play_rounds`. The command `stand_in` takes the seat of an agent that cannot start."""
    seeds = game_seeds(run_seed, rounds, Purpose.MATCH).repeat(game.players)
    recorder = Recorder(game, seeds, np.zeros(len(seeds), np.int64))
    for number, seed in enumerate(seeds.tolist()):
        rotation = number % game.players
        seated = [*agents[rotation:], *agents[:rotation]]
        judgement, forfeits = _judge(game, seed, seated, stand_in)
        recorder.judged(number, judgement, forfeits)
    return recorder.games()


def _judge(
    game: Game, seed: int, seated: list[Agent], stand_in: str
) -> tuple[Judgement, list[SeatForfeit]]:
    absent = {}
    for seat, agent in enumerate(seated):
        try:
            agent.prepare()
        except Forfeit as forfeit:
            absent[seat] = SeatForfeit(seat, forfeit.reason, forfeit.detail)
    judgement = Judgement(scores=[0.0] * game.players)
    if not absent or game.players - len(absent) > 1:
        commands = [each.command if isinstance(each, CommandAgent) else stand_in for each in seated]
        judgement = _ask_judge(game, seed, commands)
    if absent:
        scores = with_culprits_last(game, np.array(judgement.scores, np.float64), list(absent))
        judgement = replace(judgement, scores=scores.tolist())
    failed = {seat: SeatForfeit(seat, "error", why) for seat, why in judgement.failures.items()}
    return judgement, list((failed | absent).values())


def _ask_judge(game: Game, seed: int, commands: list[str]) -> Judgement:
    assert game.rules._judged is not None
    try:
        judgement = game.rules._judged.judge(seed, commands)
        judgement._check(game.players)
    except ArenaError:
        raise
    except Exception as error:
        raise game.fault(error) from error
    if judgement.warning:
        notice_once(judgement.warning)
    return judgement
