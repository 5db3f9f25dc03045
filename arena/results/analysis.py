"""What `arena analyse` prints, for a run or for one game."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from arena.results.mistakes import DEFINITION, Mistake, MistakeCount, MistakeTotals, mistakes_in
from arena.store.analyses import SolvedGames, actions_key
from arena.store.blocks import Block
from arena.store.run import Run
from arena.terminal import shell_words
from arena.text import Table, one_line, table_text

_OUTCOMES = {1: "win", 0: "draw", -1: "loss", None: "?"}
_LOSSES_PRINTED = 10


@dataclass(frozen=True)
class AnalysedMove:
    ply: int
    action: int
    before: int | None = None
    after: int | None = None
    better: int | None = None


@dataclass(frozen=True, repr=False)
class GameAnalysis:
    """Each move of a game, with the mover's outcome under perfect play before and after it."""

    run: str
    number: int
    id: str
    players: list[str]
    opening: int
    nodes: int
    """The largest budget that has run out on it, or 0."""
    exact_from: int
    moves: list[AnalysedMove]
    mistakes: list[Mistake]
    _names: Sequence[str]
    _ending: str

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return _public(self)

    def __repr__(self) -> str:
        title = one_line(f"{self.run}, game {self.number}: {' v '.join(self.players)}")
        rows = [
            [
                *(str(each.ply + 1), self.players[each.seat]),
                *(_OUTCOMES[each.before], _OUTCOMES[each.after], each.words(self._names)),
            ]
            for each in self.mistakes
        ]
        table = Table(["Move", "Agent", "Before", "After", "Mistake"], rows, (1, 2, 3, 4))
        found = table_text(table) if rows else "No mistake among the agents' solved moves."
        if self.exact_from <= self.opening:
            reach = "Every move of the agents is solved."
        elif self.exact_from == len(self.moves):
            reach = f"No move is solved: {self.nodes:,} nodes ran out. Raise --nodes."
        else:
            reach = (
                f"Solved from move {self.exact_from + 1} on. The budget of {self.nodes:,} nodes "
                f"ran out at move {self.exact_from}; raise --nodes to go further back."
            )
        return "\n".join([title, found, self._ending, reach])


@dataclass(frozen=True)
class GameMistakes:
    number: int
    id: str
    players: list[str]
    exact_from: int
    mistakes: list[Mistake]


@dataclass(frozen=True, repr=False)
class RunAnalysis:
    """Each agent's mistake rate, and each game's mistakes."""

    run: str
    nodes: int
    exact_from: int
    agents: dict[str, MistakeCount]
    games: list[GameMistakes]
    _names: Sequence[str]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return _public(self)

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, [self._rates(), self._losses(), self._reach()]))

    def _rates(self) -> str:
        rows = [
            [
                *(label, f"{count.solved:,}", f"{count.mistakes:,}"),
                "-" if count.rate is None else f"{count.rate:.2%}",
                *(f"{count.losing_moves:,}", f"{count.unsolved:,}"),
            ]
            for label, count in self.agents.items()
        ]
        header = ["Agent", "Solved moves", "Mistakes", "Rate", "Losing moves", "Unsolved moves"]
        title = f"{self.run}: mistakes in {len(self.games):,} game{'s' * (len(self.games) != 1)}"
        return table_text(Table(header, rows, title=title, note=DEFINITION))

    def _losses(self) -> str:
        rows = [
            [str(game.number), str(each.ply + 1), game.players[each.seat], each.words(self._names)]
            for game in self.games
            for each in game.mistakes
            if each.losing
        ]
        if not rows:
            return ""
        more = f"And {len(rows) - _LOSSES_PRINTED:,} more. " * (len(rows) > _LOSSES_PRINTED)
        note = f"{more}To see one: {shell_words('arena', 'replay', self.run, rows[0][0])}"
        header = ["Game", "Move", "Agent", "Mistake"]
        return table_text(Table(header, rows[:_LOSSES_PRINTED], (2, 3), note=note))

    def _reach(self) -> str:
        if not any(count.unsolved for count in self.agents.values()):
            return "Every move of the agents is solved."
        middle = sorted(game.exact_from for game in self.games)[(len(self.games) - 1) // 2]
        return (
            f"Every game is solved from move {self.exact_from + 1} on, and half of them from move "
            f"{middle + 1}. Before that, the budget of {self.nodes:,} nodes a game ran out; "
            "raise --nodes to go further back."
        )


def _public(analysis: GameAnalysis | RunAnalysis) -> dict[str, Any]:
    return {name: value for name, value in asdict(analysis).items() if not name.startswith("_")}


def game_analysis(
    run: Run, number: int, block: Block, index: int, solved: SolvedGames, names: Sequence[str]
) -> GameAnalysis:
    line, game = block.line(run, index), solved[actions_key(block.games, index)]
    known = {ply: move[1:] for ply, move in enumerate(game.moves, game.first_ply)}
    moves = [
        AnalysedMove(ply, action, *known.get(ply, ())) for ply, action in enumerate(line["actions"])
    ]
    mistakes = mistakes_in(solved, block, index)
    ending = one_line(_ending(line, mistakes, max(game.exact_from, line["opening"])))
    return GameAnalysis(
        *(run.name, number, line["id"], line["players"], line["opening"]),
        *(game.nodes, game.exact_from, moves, mistakes, names),
        _ending=ending,
    )


def _ending(line: dict[str, Any], mistakes: list[Mistake], first_judged: int) -> str:
    players, (first, second) = line["players"], line["scores"]
    if line["culprit"] is not None:
        return f"{players[line['culprit']]} forfeited ({line['ending']})."
    if first == second:
        return "The game was drawn."
    loser = players[first > second]
    if mistakes or first_judged >= len(line["actions"]):
        return f"{loser} lost."
    return f"{loser} lost, and was already lost before move {first_judged + 1}."


def run_analysis(
    run: Run,
    blocks: Iterable[tuple[int, Block]],
    solved: SolvedGames,
    nodes: int,
    names: Sequence[str],
) -> RunAnalysis:
    totals, games = MistakeTotals(run, solved), []
    for first, block in blocks:
        totals.add(block)
        for index, line in enumerate(block.lines(run)):
            reach = solved[actions_key(block.games, index)].exact_from
            mistakes = mistakes_in(solved, block, index)
            games.append(GameMistakes(first + index, line["id"], line["players"], reach, mistakes))
    counts = {label: totals.count(label) or MistakeCount() for label in run.labels}
    agents = dict(sorted(counts.items(), key=lambda item: (not item[1].solved, item[1].rate or 0)))
    exact_from = max(game.exact_from for game in games)
    return RunAnalysis(run.name, nodes, exact_from, agents, games, names)
