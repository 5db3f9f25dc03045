"""Names for entrants' folders, which are also their labels in a league."""

import itertools
import re
import unicodedata
from collections.abc import Iterable

from arena.loading.archives import WINDOWS_DEVICE
from arena.loading.roster import RESERVED
from arena.plugins.registry import registry

_MOST_BYTES = 60


class Labels:
    """Each can be typed without quotes, and can be a folder beside the others on any system."""

    def __init__(self, taken: Iterable[str]) -> None:
        # An installed agent may join the league, and must not take a student's label.
        agents = (spec.name for _, spec in registry().agents)
        self._taken = set(map(folded, (*taken, *RESERVED, *agents)))

    def new(self, name: str) -> str:
        """A namesake gets a number, and not its id, since labels are published."""
        kept = (c if c.isalnum() or c == "_" or _is_mark(c) else "-" for c in name.replace("'", ""))
        stem = re.sub("-+", "-", "".join(kept)).encode()[:_MOST_BYTES].decode(errors="ignore")
        stem = stem.strip("-_") or "entrant"
        labels = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
        label = next(filter(self._is_free, labels))
        self._taken.add(folded(label))
        return label

    def _is_free(self, label: str) -> bool:
        return folded(label) not in self._taken and not WINDOWS_DEVICE.fullmatch(label)


def folded(name: str) -> str:
    """As macOS and Windows compare names."""
    return unicodedata.normalize("NFKC", name).upper().casefold()


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")
