"""Agents' names, where room is short and in links."""

import itertools
import os
from collections.abc import Iterable
from urllib.parse import quote

_ALWAYS_SEEN, _CONTEXT = 7, 4  # Characters.


def split_names(labels: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Each label as a head that may be cut short, and a tail that tells it from its neighbours."""
    shared = dict.fromkeys(sorted(labels), 0)
    for pair in itertools.pairwise(list(shared)):
        for label in pair:
            shared[label] = max(shared[label], len(os.path.commonprefix(pair)))  # noqa: RUF071
    cuts = {
        label: min(same, len(label) - _CONTEXT) if same >= _ALWAYS_SEEN else len(label)
        for label, same in shared.items()
    }
    return {label: (label[:cut], label[cut:]) for label, cut in cuts.items()}


def address(kind: str, *names: str) -> str:
    """Of a panel, as `panels.js` reads it."""
    return "/".join([f"#{kind}", *(quote(name, safe="") for name in names)])
