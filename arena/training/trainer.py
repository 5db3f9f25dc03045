"""What a learner's author writes, and what the host lends it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from arena.engine.agent import Agent
from arena.engine.game import Game
from arena.engine.referee import games_at_once
from arena.engine.rules import Array
from arena.engine.seeds import Purpose, game_seeds
from arena.errors import ArenaError, InputError
from arena.store.models import Model
from arena.training.environments import Environments, Episodes
from arena.training.joint import JointEnvironments
from arena.training.seats import OwnCopies, aims_for_score, holds_one_seat

if TYPE_CHECKING:
    from arena.training.tasks import Tasks

T = TypeVar("T")


class Training:
    """One training run as its trainer sees it."""

    def __init__(self, game: Game, seed: int, jobs: int, opponent: Agent | None) -> None:
        self.game = game
        self.jobs = jobs
        """How many cores the trainer may use."""
        self._copies = OwnCopies(game) if opponent is None and holds_one_seat(game) else None
        self.opponent = opponent or self._copies
        """Plays every other seat. None with one player, or if the learner moves for both sides."""
        self.by_score = aims_for_score(game)
        """Whether rewards are the learner's own score, and not its lead."""
        self.rng = np.random.default_rng(seed)
        """Saved and restored with the checkpoint."""
        self.progress = 0.0
        """The share of the time or steps that is spent, for schedules."""
        self.repeatable = True
        """Whether the seed must decide the model. Under a budget of time, it cannot."""
        self.games_at_once = games_at_once(game, [opponent] if opponent else [])
        self.kept: dict[str, Any] = {}
        """What the tasks of one lane leave for the next. It is lost with their process."""
        self._tasks: Tasks | None = None
        self._results = np.zeros(3, np.int64)
        self._seeds_used = 0
        self._seed = seed

    def seeds(self, count: int) -> Array:
        """Game seeds that are new, and that no match or validation will ever use."""
        self._seeds_used += count
        return game_seeds(
            self._seed, range(self._seeds_used - count, self._seeds_used), Purpose.TRAINING
        )

    def environments(self, count: int, opening_plies: int | None = None) -> Environments:
        """Up to `count` endless games, each begun by up to `opening_plies` random moves."""
        count, plies = min(count, self.games_at_once), self._plies(opening_plies)
        return Environments(self.game, count, self.seeds, self.opponent, plies, self._results)

    def joint_environments(self, count: int) -> JointEnvironments:
        """Up to `count` endless simultaneous games, in which the learner moves for every seat."""
        if self.game.players == 1 or not self.game.rules.simultaneous:
            lack = "has one seat" if self.game.players == 1 else "is played in turns"
            raise InputError(
                f"this learner needs several seats that move at once, but {self.game.name} {lack}"
            )
        if self._copies is None:
            raise InputError("this learner moves for every seat, so it takes no --opponent")
        return JointEnvironments(self.game, min(count, self.games_at_once), self.seeds)

    def play(self, agent: Agent, seeds: Array) -> tuple[Array, int]:
        """Let `agent` play one game per seed against the opponent, `games_at_once` at most.

        Returns the sum of its `Transitions.rewards` in each, and its moves. In a team's self-play
        it takes every seat.
        """
        others = None if self._copies and self.game.rules.team else self.opponent
        return Episodes(self.game, seeds, others, self._plies(None))._play_out(agent)

    @property
    def workers(self) -> int:
        """How many tasks the user's cluster can run at once just now; 0 with no cluster."""
        return self._tasks.workers if self._tasks else 0

    def submit(self, function: Callable[..., T], *args: Any, lane: int | None = None) -> Future[T]:
        """Call `function(training, *args)` in another process: on the cluster, or else here.

        That `training` has this game and opponent, and seeds of its own. It is new for each task,
        except that those of one `lane` share it, and a process. A lost worker's task is run again.
        """
        if self._tasks is None:
            raise ArenaError("only a trainer can submit tasks, and a task cannot")
        return self._tasks.submit(self, function, args, lane)

    def _plies(self, wanted: int | None) -> int:
        if self.game.group_size == 1:
            return 0
        return self.game.rules.opening_plies if wanted is None else wanted


class Trainer(ABC):
    """Learns a model. The constructor takes the `Training` and then the learner's options.

    The host keeps time, validates, keeps the best weights and saves checkpoints.
    """

    agent_class: type[Agent] | None = None
    """For a learner that is not installed: the agent that plays its models."""

    quick_steps = 200_000
    """How long to train when a user names this learner and no model exists: some seconds."""

    uses_cluster = False
    """Whether it gives its work to `Training.submit`. If not, `--cluster` is refused."""

    validation_games: int | None = None
    """Games for each validation, if the agent is too slow or too uneven for the host's number."""

    validation_gap = 0
    """Under a budget of steps, the fewest between two validations, if those are costly."""

    @staticmethod
    def defaults(game: Game) -> dict[str, Any]:
        """Options that suit this game better than their own defaults do."""
        return {}

    @abstractmethod
    def learn(self) -> int:
        """Train for a fraction of a second. Returns the number of game steps played."""

    def status(self) -> str:
        """A few words for the line that each validation prints, such as a stage or a loss."""
        return ""

    def metrics(self) -> dict[str, float]:
        """Named figures, such as a loss. They are read some hundreds of times in a run."""
        return {}

    def has_learned(self) -> bool:
        """False until the first update, so that a run which ends sooner can say so."""
        return True

    @abstractmethod
    def weights(self) -> dict[str, Array]:
        """Everything that the agent needs in order to play. The host copies it."""

    @abstractmethod
    def checkpoint(self) -> dict[str, Array]:
        """Everything needed to go on training, such as optimiser state and replay memory."""

    def start_from(self, model: Model) -> None:
        """Take on the weights of one of this learner's models, before the first `learn`.

        Raise `InputError` if they do not fit. A resumed run calls only `restore`.
        """
        raise InputError(f"{model.info.agent} cannot take on another model's weights")

    def restore(self, checkpoint: dict[str, Array]) -> None:
        """Take up where `checkpoint` left off, by writing into the arrays of `self.checkpoint()`.

        Override this if those are copies, or if their shapes change.
        """
        for name, array in self.checkpoint().items():
            array[...] = checkpoint[name]
