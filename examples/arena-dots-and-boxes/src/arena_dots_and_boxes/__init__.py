"""Registers the plugin. Every arena command imports this, so it imports nothing but arena."""

import arena


@arena.hookimpl
def arena_games() -> list[arena.GameSpec]:
    return [
        arena.GameSpec(
            "dots-and-boxes",
            "arena_dots_and_boxes.rules:game",
            "Draw lines; closing a box scores and gives another turn.",
        )
    ]


@arena.hookimpl
def arena_agents() -> list[arena.AgentSpec]:
    return [
        arena.AgentSpec(
            "box-taker",
            "arena_dots_and_boxes.agent:BoxTaker",
            "Closes a box if it can, and avoids offering one.",
            games=["dots-and-boxes"],
        )
    ]
