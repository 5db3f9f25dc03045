"""Runs the referee for one game, and blames it if no result comes."""

from collections.abc import Sequence

import arena
from arena_games.referee.command import RefereeCommand
from arena_games.referee.protocols import Protocol, Result

_QUOTED_LINES, _QUOTED_CHARACTERS = 12, 1500
_ROUNDS_OF_A_FIXED_SEED = 4
_ALL_FAILED = (
    "Every player failed in one game. If that goes on, check that the referee runs each player as "
    "a command, and that it does not give negative scores to players who finish."
)


class Judge:
    def __init__(self, command: RefereeCommand, protocol: Protocol, timeout: float) -> None:
        self._command, self._protocol, self._timeout = command, protocol, timeout
        self._last_played: str | None = None
        self._given_for_it: list[int] = []
        """The seeds given to the referee in the games in a row that reported `_last_played`."""

    def __call__(self, round_seed: int, commands: Sequence[str]) -> arena.Judgement:
        seed = (round_seed >> 2) % 2**31  # A Java `int`. The low two bits are the same all run.
        words = self._command.filled(seed, commands)
        variables = {"ARENA_SEED": str(seed), "PYTHONHASHSEED": "0"}
        try:
            process = arena.Process(words, self._command.folder, variables)
        except OSError as error:
            raise arena.GameFault(f"cannot run the referee {words[0]}: {error}") from error
        with process:
            result = self._result(process, len(commands))
        warning = self._check_seed(seed, result.seed)
        failures = {
            seat: f"the referee {what}, in the game with seed {seed}"
            for seat, what in result.failures.items()
        }
        return arena.Judgement(
            scores=result.scores,
            failures=failures,
            stats=result.stats,
            output="\n".join(filter(None, (process.output.rstrip(), process.errors.rstrip()))),
            warning=_ALL_FAILED if len(failures) == len(commands) > 1 else warning,
        )

    def _result(self, process: arena.Process, players: int) -> Result:
        try:
            code = process.wait(self._timeout)
        except TimeoutError as error:
            raise _fault(process, f"was stopped at its timeout of {self._timeout:g} s") from error
        except OverflowError as error:
            raise _fault(process, f"was stopped, as {error}") from error
        if code:
            how = f"exited with code {code}" if code > 0 else f"was killed by signal {-code}"
            raise _fault(process, how)
        try:
            return self._protocol.read(process.output.removeprefix("\ufeff"), players)
        except ValueError as error:
            raise _fault(process, f"printed {error}") from error

    def _check_seed(self, given: int, played: str | None) -> str:
        """Returns a warning. A referee may derive its seed, so `played` need not equal `given`."""
        advice = self._protocol.seed_advice
        unpaired = played != self._last_played and given in self._given_for_it
        if played != self._last_played:
            self._last_played, self._given_for_it = played, []
        if played is None:
            return ""
        self._given_for_it += [given] * (given not in self._given_for_it)
        if len(self._given_for_it) >= _ROUNDS_OF_A_FIXED_SEED:
            raise arena.GameFault(
                f"the referee plays the seed {played} whichever it is given, so its rounds would "
                f"repeat one another; {advice}"
            )
        return unpaired * (
            "The referee draws its own seeds, so the games of a round differ in luck, and the run "
            f"cannot be repeated. To pair them, {advice}."
        )


def _fault(process: arena.Process, what: str) -> arena.GameFault:
    lines = [f"the referee {what}"]
    for stream, text in (("output", process.output), ("error", process.errors)):
        if end := text.rstrip()[-_QUOTED_CHARACTERS:].splitlines()[-_QUOTED_LINES:]:
            lines += [f"The end of its standard {stream}:", *(f"  {line}" for line in end)]
    return arena.GameFault("\n".join([*lines, "To repeat that game:", f"  {process.command_line}"]))
