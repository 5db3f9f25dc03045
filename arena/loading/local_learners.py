"""Learners that are not installed: one in a local file, or a class passed from Python.

A model's file holds no code, and cannot make arena run any. It names the code that trained it,
which is looked for only among the learners that this data folder or this process has trained.
"""

import functools
import inspect
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arena.engine.agent import Agent
from arena.engine.chance import text_key
from arena.errors import InputError, describe
from arena.files import cache_folder, read_bytes, write_whole
from arena.loading.learner_files import first_changed, observing
from arena.loading.names import Name
from arena.loading.recipes import object_identity
from arena.loading.sources import MAX_SOURCE_BYTES, Bundle, bundle, import_bundle, local_imports
from arena.plugins.specs import AgentSpec
from arena.store.models import LearnerCode
from arena.terminal import notice_once

if TYPE_CHECKING:
    from arena.training.trainer import Trainer

_KEPT = "learners"
_classes: dict[str, "LocalLearner"] = {}
"""By digest, so that a model outlives the redefinition of its class in a notebook."""

_read_on_import: defaultdict[str, set[Path]] = defaultdict(set)
"""By digest, since a file is run only once."""


@dataclass(frozen=True)
class _Sources:
    """A learner's files with their contents, so that they reach a worker on any machine."""

    files: Bundle
    contents: tuple[bytes, ...]

    @classmethod
    def of(cls, main: Path) -> "_Sources":
        files = bundle(main, local_imports(main))
        return cls(files, tuple(read_bytes(path, MAX_SOURCE_BYTES) for path in files.paths))

    def are_in(self, root: Path) -> bool:
        try:
            return _Sources.of(root / self.files.names[0]).contents == self.contents
        except InputError:
            return False

    def copy_to(self, folder: Path) -> Path:
        if not self.are_in(root := folder / self.files.digest):
            for name, content in zip(self.files.names, self.contents, strict=True):
                write_whole(root / name, content)
        return root

    def names(self) -> dict[str, Any]:
        """What the main file defines. It runs in its own folder unless that has changed."""
        root = self.files.root
        root = root if self.are_in(root) else self.copy_to(cache_folder(_KEPT))
        files = replace(self.files, root=root)
        try:
            with observing(_read_on_import[files.digest], files.paths):
                return vars(import_bundle(files))
        except (Exception, SystemExit) as error:
            raise InputError(f"cannot load {self.files.main}: {describe(error)}") from error


@dataclass(frozen=True, kw_only=True)
class LocalLearner(AgentSpec):
    code: LearnerCode
    trainer_class: Callable[[], type["Trainer"]]
    sources: _Sources | None = None

    def load(self, target: str | None = None) -> Any:
        trainer = self.trainer_class()
        return trainer if target else trainer.agent_class

    def read_on_import(self) -> set[Path]:
        self.trainer_class()  # A worker has yet to import it.
        return {*_read_on_import[self.code.digest]}

    def keep(self, home: Path) -> None:
        """So that its models play the same moves after the learner is edited."""
        if self.sources:
            self.sources.copy_to(home / _KEPT)
        else:
            _classes[self.code.digest] = self


def learner_in_file(path: Path, wanted: str | None) -> LocalLearner:
    sources = _Sources.of(path)
    name = wanted or _only_trainer(path, sources.names())
    _check(sources.names().get(name), f"{path.name}:{name}")
    code = LearnerCode(file=str(sources.files.main), trainer=name, digest=sources.files.digest)
    return _spec(path.name, code, functools.partial(_defined_in, sources, name), sources)


def learner_of_class(trainer: Any) -> LocalLearner:
    _check(trainer, getattr(trainer, "__name__", repr(trainer)))
    digest = text_key(object_identity(trainer), object_identity(trainer.agent_class))
    code = LearnerCode(module=trainer.__module__, trainer=trainer.__name__, digest=f"{digest:016x}")
    return _spec(trainer.__name__, code, lambda: trainer)


def learner_of_model(model: str, code: LearnerCode, home: Path) -> LocalLearner:
    """The learner as it was when it trained this model."""
    remedy = f"name its learner's file, as in {model}:learner=FILE.py"
    if changed := first_changed(code.data):
        notice_once(f"{model}'s learner reads {changed}, which has changed since it was trained.")
    if code.file is None:
        if code.digest in _classes:
            return _classes[code.digest]
        trainer = vars(sys.modules.get(code.module or "", object)).get(code.trainer)
        if trainer is None:
            raise InputError(
                f"{model} was trained from Python by the class {code.trainer}; "
                f"define or import that class first, or {remedy}"
            )
        if (learner := learner_of_class(trainer)).code.digest != code.digest:
            notice_once(f"{model} was trained by another version of the class {code.trainer}.")
        return learner
    original = Path(code.file)
    if not (kept := home / _KEPT / code.digest / original.name).is_file():
        raise InputError(f"{model} was trained elsewhere, by {original.name}; {remedy}")
    if (sources := _Sources.of(kept)).files.digest != code.digest:
        raise InputError(f"the copy of {model}'s learner in {kept.parent} has changed; {remedy}")
    if sources.are_in(original.parent):
        return learner_in_file(original, code.trainer)
    notice_once(f"{model} uses {original.name} as it was in training, and not as it is now.")
    return learner_in_file(kept, code.trainer)


def named_learner(name: Name, code: LearnerCode) -> tuple[LocalLearner | None, Name]:
    """Takes `learner=FILE.py` out of a model's options."""
    options = dict(name.options)
    if (file := options.pop("learner", None)) is None:
        return None, name
    learner = learner_in_file(replace(name, name=file).path, code.trainer)
    return learner, replace(name, options=options)


def _spec(
    name: str,
    code: LearnerCode,
    trainer_class: Callable[[], type["Trainer"]],
    sources: _Sources | None = None,
) -> LocalLearner:
    return LocalLearner(
        name,
        code.trainer,
        version=f"{code.trainer} {code.digest}",
        trainer=code.trainer,
        code=code,
        trainer_class=trainer_class,
        sources=sources,
    )


def _defined_in(sources: _Sources, name: str) -> Any:
    return sources.names()[name]


def _is_subclass(value: Any, base: type) -> bool:
    return isinstance(value, type) and issubclass(value, base)


def _is_trainer(value: Any) -> bool:
    from arena.training.trainer import Trainer  # Most runs have no local learner.

    return _is_subclass(value, Trainer)


def _only_trainer(path: Path, names: dict[str, Any]) -> str:
    trainers = {name: each for name, each in names.items() if _is_trainer(each)}
    own = [name for name, each in trainers.items() if each.__module__ == names["__name__"]]
    whole = [name for name in own if not inspect.isabstract(trainers[name])] or own
    if not whole:
        raise InputError(f"{path.name} defines no subclass of arena.Trainer, so it cannot learn")
    if whole[1:]:
        raise InputError(
            f"{path.name} defines {' and '.join(whole)}; choose one, as in {path.name}:{whole[0]}"
        )
    return whole[0]


def _check(trainer: Any, name: str) -> None:
    if not _is_trainer(trainer):
        raise InputError(f"{name} is not a learner's name or a subclass of arena.Trainer")
    if not _is_subclass(trainer.agent_class, Agent):
        raise InputError(f"{name} must set agent_class to the arena.Agent that plays its models")
    for each in (trainer, trainer.agent_class):
        if inspect.isabstract(each):
            lacking = ", ".join(f"{method}()" for method in sorted(each.__abstractmethods__))
            raise InputError(f"{each.__name__} must define {lacking}")
