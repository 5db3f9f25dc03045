"""The mistakes that an analysis has found: those of one game, and each agent's count."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.store.analyses import SolvedGame, SolvedGames, actions_key
from arena.store.blocks import Block
from arena.store.run import Run

DEFINITION = "A mistake is a move that gives away a win or a draw."


@dataclass(frozen=True)
class Mistake:
    ply: int
    seat: int
    action: int
    before: int
    after: int
    better: int
    losing: bool
    """Whether it decided the game: the mover lost, and never had another chance."""

    def words(self, names: Sequence[str]) -> str:
        """`names` are those of the game's actions."""
        thrown, kept = ("win", "won") if self.before == 1 else ("draw", "drawn")
        what = f"turned a {thrown} into a {'loss' if self.after == -1 else 'draw'}"
        what = "was the losing move" if self.losing else what
        return f"{names[self.action]} {what}; {names[self.better]} would have {kept}"


def mistakes_in(solved: SolvedGames, block: Block, index: int) -> list[Mistake]:
    """Those of the agents, who did not choose the opening. Empty if the game is not analysed."""
    games = block.games
    game = solved.get(actions_key(games, index)) if solved else None
    if game is None:
        return []
    scores, found = games.outcomes["scores"][index], list[Mistake]()
    for ply, (seat, before, after, better) in reversed([*enumerate(game.moves, game.first_ply)]):
        if before is not None and better is not None and ply >= games.openings[index]:
            lost = bool(scores[seat] < scores[1 - seat]) and index not in games.forfeits
            losing = lost and after == -1 and not found
            action = int(games.actions[games.offsets[index] + ply])
            found.append(Mistake(ply, seat, action, before, after, better, losing))
    return found[::-1]


@dataclass
class MistakeCount:
    solved: int = 0
    """The agent's moves whose values before and after are known."""
    unsolved: int = 0
    mistakes: int = 0
    losing_moves: int = 0
    rate: float | None = None
    """Mistakes for each solved move."""

    def __str__(self) -> str:
        if self.rate is None:
            return "None of its moves is solved."
        rest = f"; {self.unsolved:,} more are unsolved" if self.unsolved else ""
        return (
            f"Mistakes: {self.mistakes:,} in {self.solved:,} solved moves ({self.rate:.2%}){rest}."
        )


class MistakeTotals:
    """Counts by label over the blocks that it is given."""

    def __init__(self, run: Run, solved: SolvedGames) -> None:
        self._run, self._solved = run, solved
        self._counts = {label: MistakeCount() for label in run.labels}
        self._any_analysed = False

    def add(self, block: Block) -> None:
        games = block.games
        for index in range(len(games)) if self._solved else ():
            counts = [self._counts[label] for label in self._run.seated(block.group, index)]
            game = self._solved.get(actions_key(games, index))
            self._any_analysed |= game is not None
            seats = _solved_seats(game, int(games.openings[index])) if game else []
            for seat, count in enumerate(counts):
                count.solved += seats.count(seat)
                count.unsolved += int(games.own_moves[index, seat]) - seats.count(seat)
            for mistake in mistakes_in(self._solved, block, index):
                counts[mistake.seat].mistakes += 1
                counts[mistake.seat].losing_moves += mistake.losing

    def count(self, label: str) -> MistakeCount | None:
        """None if none of the games has been analysed."""
        count = self._counts[label]
        count.rate = count.mistakes / count.solved if count.solved else None
        return count if self._any_analysed else None


def _solved_seats(game: SolvedGame, opening: int) -> list[int]:
    """The mover of each solved move after the opening."""
    return [move.seat for move in game.moves[max(game.exact_from, opening) - game.first_ply :]]
