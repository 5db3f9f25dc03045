"""The board as people see it: where its cells lie, and what they are called."""

from dataclasses import dataclass
from string import ascii_lowercase

from arena import State
from arena_games.connect4.rules import owner

LONGEST_SIDE, WIDEST_PITCH = 560, 140
MARGIN = 34  # Around the cells, with room for their labels.


@dataclass(frozen=True)
class Layout:
    rows: int
    cols: int
    gravity: bool

    @property
    def spare_rows(self) -> int:
        """With gravity, the next stone waits in a row above the board."""
        return int(self.gravity)

    @property
    def pitch(self) -> int:
        """Pixels from one cell's centre to the next."""
        cells = max(self.rows + self.spare_rows, self.cols)
        return min((LONGEST_SIDE - 2 * MARGIN) // cells, WIDEST_PITCH)

    @property
    def canvas(self) -> tuple[int, int]:
        rows = self.rows + self.spare_rows
        return self.cols * self.pitch + 2 * MARGIN, rows * self.pitch + 2 * MARGIN

    def centre(self, row: float, col: float) -> tuple[float, float]:
        row += self.spare_rows
        return MARGIN + (col + 0.5) * self.pitch, MARGIN + (row + 0.5) * self.pitch

    @property
    def cells(self) -> list[tuple[int, int, int, int]]:
        """Each cell's left, top, width and height, row by row."""
        pitch = self.pitch
        return [
            (MARGIN + col * pitch, MARGIN + (row + self.spare_rows) * pitch, pitch, pitch)
            for row in range(self.rows)
            for col in range(self.cols)
        ]

    def action_at(self, state: State, x: int, y: int) -> int | None:
        row, col = (y - MARGIN) // self.pitch, (x - MARGIN) // self.pitch
        if not 0 <= col < self.cols:
            return None
        if self.gravity:
            return col
        return row * self.cols + col if 0 <= row < self.rows else None

    @property
    def col_names(self) -> list[str]:
        return [str(col + 1) if self.gravity else ascii_lowercase[col] for col in range(self.cols)]

    @property
    def notation(self) -> list[str]:
        if self.gravity:
            return self.col_names
        return [f"{col}{row + 1}" for row in range(self.rows) for col in self.col_names]

    @property
    def keys(self) -> dict[str, int]:
        """Digits, if there are enough to go round."""
        actions = len(self.notation)
        return {str(action + 1): action for action in range(actions)} if actions <= 9 else {}

    def text(self, state: State, last: int | None = None) -> str:
        """The last stone is in brackets."""
        stones = [
            ["XO."[owner(state, row, col)] for col in range(self.cols)] for row in range(self.rows)
        ]
        width = len(self.col_names[-1])
        rows = (*stones, self.col_names)
        lines = [" " + " ".join(cell.rjust(width) for cell in row) for row in rows]
        if last is not None:
            row, col = divmod(last, self.cols)
            row = self.rows - int(state["filled"][col]) if self.gravity else row
            line, end = lines[row], (col + 1) * (width + 1)
            lines[row] = f"{line[: end - 2]}[{line[end - 1]}]{line[end + 1 :]}"
        if self.gravity:
            return "\n".join(lines)
        labels = [*range(1, self.rows + 1), ""]
        return "\n".join(f"{label:>2}{line}" for label, line in zip(labels, lines, strict=True))
