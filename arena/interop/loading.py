"""The game and the opponent that an environment was asked for."""

from collections.abc import Mapping
from typing import Any

from arena.api.setting import Setting, name_of_game
from arena.engine.agent import Agent
from arena.errors import InputError
from arena.interop.session import Session
from arena.project.config import find_project
from arena.project.games import game_source
from arena.project.names import parse_name
from arena.roster.roster import AgentLike

MOST_GAMES = 2**20


def load(game: str, options: Mapping[str, Any]) -> Setting:
    """`options` are added to those in the game's name."""
    project, text = find_project(), name_of_game(game)
    name = project.expand(parse_name(text), project.games)
    source = game_source(text, name.with_options(options), project)
    return Setting(project, source, source.load(), project.defaults)


def open_session(
    setting: Setting, count: int, opponent: AgentLike | None, seat: int | None
) -> Session:
    """Games for one learner."""
    game, label = setting.game, setting.source.label
    most = min(MOST_GAMES, game.rules.batch_size or MOST_GAMES)
    if not 1 <= count <= most:
        raise InputError(f"num_envs should be from 1 to {most:,} for {label}, not {count}")
    if seat is not None and seat not in range(game.players):
        raise InputError(f"seat should be one of {list(range(game.players))}, not {seat!r}")
    if game.players > 2:
        raise InputError(f"{label} has {game.players} players; use arena.pettingzoo_env")
    if game.players == 1:
        if opponent is not None:
            raise InputError(f"{label} has one player, so it takes no opponent")
        return Session(game, count)
    if opponent is None:
        raise InputError(
            f"{label} has two players; name an opponent, as in opponent=AGENT, "
            "or use arena.pettingzoo_env"
        )
    return Session(game, count, _build(setting, opponent, count), seat)


def _build(setting: Setting, opponent: AgentLike, count: int) -> Agent:
    entrant = setting.roster.single(opponent, "opponent")
    agent = entrant.recipe.build(setting.game, setting.limits)
    if count > (agent.batch_size or count):
        agent.close()
        raise InputError(
            f"{entrant.info.label} plays at most {agent.batch_size} at once, not {count} games; "
            "put several arena.gym_env in a gymnasium.vector.SyncVectorEnv"
        )
    return agent
