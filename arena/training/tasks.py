"""`Training.submit`: a trainer's functions, called in other processes on the same game.

The game and the opponent are not pickled. The other process loads its own, and builds the
learner's past selves from their models.
"""

import io
import pickle
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

import cloudpickle

from arena.engine.agent import Agent
from arena.engine.chance import text_key
from arena.engine.game import Game
from arena.engine.rules import Array
from arena.errors import ArenaError, describe
from arena.plugins.options import Signature
from arena.plugins.specs import AgentSpec
from arena.processes import TaskPool
from arena.store.models import Model
from arena.training.pool import Pool
from arena.training.seats import OwnCopies
from arena.training.trainer import Training

Load = Callable[[], tuple[Game, Agent | None]]


@dataclass(frozen=True)
class Processes:
    """Where a trainer's tasks run."""

    pool: TaskPool
    on_cluster: bool
    load: Load
    """Called in one of them, for the game and any opponent that the user named."""


class Tasks:
    def __init__(self, spec: AgentSpec, processes: Processes | None) -> None:
        """With no `processes`, as in an experiment's worker, a task runs as it is submitted."""
        self._spec = spec
        self._processes = processes
        self._models: dict[int, Model] = {}
        self._submitted = 0
        self._here = _Runner()

    @property
    def workers(self) -> int:
        return self._processes.pool.count if self._processes and self._processes.on_cluster else 0

    def note_past_self(self, agent: Agent, model: Model) -> None:
        self._models[id(agent)] = model
        weakref.finalize(agent, self._models.pop, id(agent))

    def submit(
        self, training: Training, function: Callable[..., Any], args: object, lane: int | None
    ) -> Future[Any]:
        rival = training.opponent
        named = None if isinstance(rival, Pool | OwnCopies) else rival
        stand_ins = {id(training.game): "game", **self._models}
        stand_ins |= {id(named): "opponent"} if named else {}
        call = _Pickler((function, args, rival), stand_ins).data
        # New after resuming too, and without drawing on the trainer's own seeds or generator.
        self._submitted += 1
        state = training._seeds_used, training.rng.bit_generator.state, self._submitted
        seed = text_key("task", training._seed, str(state))
        task = _Task(self._spec, call, lane, seed, training.progress)

        outcome = _Outcome(training._results)
        if self._processes:
            sent = self._processes.pool.submit(_run, task, self._processes.load, lane=lane)
            sent.add_done_callback(lambda done: outcome.settle(done.result))
        else:
            outcome.settle(lambda: self._here.run(task, lambda: (training.game, named)))
        return outcome


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, value: object, stand_ins: dict[int, Any]) -> None:
        super().__init__(file := io.BytesIO())
        self._stand_ins = stand_ins
        try:
            self.dump(value)
        except Exception as error:
            raise ArenaError(f"a submitted task will not pickle: {describe(error)}") from error
        self.data = file.getvalue()

    def persistent_id(self, value: object) -> Any:
        return self._stand_ins.get(id(value))


class _Outcome(Future[Any]):
    """A task's games are counted when its result is read, so that timing changes no curve."""

    def __init__(self, tally: Array) -> None:
        super().__init__()
        self._tally = tally
        self.set_running_or_notify_cancel()

    def settle(self, answer: Callable[[], tuple[Any, Array]]) -> None:
        try:
            value, self._uncounted = answer()
        except Exception as error:
            self.set_exception(error)
        else:
            self.set_result(value)

    def result(self, timeout: float | None = None) -> Any:
        value = super().result(timeout)
        self._tally += self._uncounted
        self._uncounted[:] = 0
        return value


@dataclass(frozen=True)
class _Task:
    spec: AgentSpec
    call: bytes
    lane: int | None
    seed: int
    progress: float


@dataclass
class _Runner:
    """What a process keeps from one task to the next."""

    loaded: tuple[Game, Agent | None] | None = None
    lanes: dict[int | None, Training] = field(default_factory=dict)
    past_selves: dict[int, Agent] = field(default_factory=dict)
    """By the steps for which each had trained."""

    def run(self, task: _Task, load: Load) -> tuple[Any, Array]:
        """The function's result, and the wins, draws and losses in its `environments`."""
        game, named = self.loaded = self.loaded or load()
        function, args, opponent = self._unpickled(task, game, named)
        if task.lane is None or task.lane not in self.lanes:
            own_copies = isinstance(opponent, OwnCopies)
            self.lanes[task.lane] = Training(game, task.seed, 1, None if own_copies else opponent)
        training = self.lanes[task.lane]
        if opponent is not named:  # In place, since games in progress hold it.
            vars(training.opponent).update(vars(opponent))
        training.progress, training._results[:] = task.progress, 0
        return function(training, *args), training._results.copy()

    def _unpickled(self, task: _Task, game: Game, named: Agent | None) -> Any:
        agent_class = task.spec.load()  # Imports a local learner, whose functions the task names.
        earlier, self.past_selves = self.past_selves, {}

        def own_copy(stand_in: str | Model) -> Game | Agent | None:
            if isinstance(stand_in, str):
                return game if stand_in == "game" else named
            if (steps := stand_in.info.steps) not in earlier:
                earlier[steps] = Signature(agent_class, task.spec.name, 2).call({}, game, stand_in)
                earlier[steps].prepare()
            return self.past_selves.setdefault(steps, earlier[steps])

        return _Unpickler(task.call, own_copy).load()


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, own_copy: Callable[[Any], object]) -> None:
        super().__init__(io.BytesIO(data))
        self._own_copy = own_copy

    def persistent_load(self, stand_in: Any) -> Any:
        return self._own_copy(stand_in)


_runner = _Runner()


def _run(task: _Task, load: Load) -> tuple[Any, Array]:
    return _runner.run(task, load)
