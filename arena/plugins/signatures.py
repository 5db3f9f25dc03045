"""The options that an agent takes, and those that its trainer does."""

import functools

from arena.errors import InputError
from arena.plugins.options import Signature
from arena.plugins.specs import AgentSpec


def trainer_signature(spec: AgentSpec) -> Signature:
    if spec.trainer is None:
        raise InputError(f"{spec.name} does not learn, so there is nothing to train")
    return Signature(spec.load(spec.trainer), spec.name, skip=1)


def agent_signature(spec: AgentSpec) -> Signature:
    return _signature(spec.load(), spec.name, skip=2 if spec.trainer else 1)


_signature = functools.lru_cache(Signature)  # A large league builds the same agent many times.
