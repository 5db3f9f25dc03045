"""Hands a training run's named figures to a callback, a CSV file or TensorBoard."""

import contextlib
import csv
import io
from collections.abc import Callable, Iterator
from pathlib import Path

from arena.errors import ArenaError, InputError, describe
from arena.files import read_text, start_of_output, write_whole
from arena.terminal import notice_once
from arena.training.trainer import Trainer

Row = dict[str, float]
"""`steps` and `seconds`, the trainer's metrics, and after a validation its `score`."""
Sink = Callable[[Row], object]

_OWN_COLUMNS = ("steps", "seconds", "score")


def read_metrics(trainer: Trainer) -> Row:
    """An error here does not stop training: a learner may have a `metrics` that is no method."""
    try:
        metrics = {str(name): float(value) for name, value in trainer.metrics().items()}
    except Exception as error:
        notice_once(f"Left out the learner's metrics(), which must be numbers: {describe(error)}")
        return {}
    return {f"learner_{n}" if n in _OWN_COLUMNS else n: value for n, value in metrics.items()}


@contextlib.contextmanager
def csv_sink(path: Path, resumed_at: int) -> Iterator[Sink]:
    """The file is written whole at each validation, since a metric may first appear late."""
    start = start_of_output(path, 64)
    if start and b"steps,seconds,score" not in start:
        raise InputError(f"{path} exists and holds no metrics; give --metrics another name")
    earlier = csv.DictReader(io.StringIO(read_text(path) if start and resumed_at else ""))
    try:
        rows: list[dict[str, object]] = [r for r in earlier if float(r["steps"]) <= resumed_at]
    except ValueError as error:
        raise InputError(f"cannot add to {path}: one of its steps is not a number") from error

    def write(wait: bool = True) -> None:
        columns = dict.fromkeys([*_OWN_COLUMNS, *(name for row in rows for name in row)])
        writer = csv.DictWriter(text := io.StringIO(), columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        write_whole(path, text.getvalue().encode(), wait)

    def add(row: Row) -> None:
        rows.append({**row})
        if "score" in row:
            # On Windows a spreadsheet may have it open, and waiting would use up `--time`.
            with contextlib.suppress(ArenaError):
                write(wait=False)

    write()
    try:
        yield add
    finally:
        write()


@contextlib.contextmanager
def tensorboard_sink(folder: Path) -> Iterator[Sink]:
    try:
        from tensorboard.summary import Writer
    except ImportError:
        raise InputError('--tensorboard needs: pip install "game-ai-arena[tensorboard]"') from None
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {folder}: {error.strerror}") from error

    def add(row: Row) -> None:
        for name in row.keys() - {"steps"}:
            writer.add_scalar(name, row[name], int(row["steps"]))
        writer.flush()

    with contextlib.closing(Writer(str(folder))) as writer:
        yield add
