"""Who plays on a ladder now: its house bots, and each account's chosen upload."""

import contextlib
from dataclasses import replace
from pathlib import Path

from arena.errors import ArenaError
from arena.loading.agents import LoadedAgents
from arena.loading.context import Context
from arena.loading.games import game_files
from arena.loading.recipes import Entrant
from arena.server.ladder import Ladder
from arena.server.records import Account
from arena.server.uploads import entrant_of
from arena.store.runs import Store
from arena.tournament.versions import Edited, Versions


class Field:
    def __init__(self, ladder: Ladder, context: Context, store: Store) -> None:
        self._ladder, self._context, self._store = ladder, context, store
        source = context.source.files
        local = [source.root / each for each in source.names] if source else []
        self.versions = Versions((), [*local, *game_files(context.game)])
        """Watches the house bots' files. An upload cannot change."""
        self.house: dict[str, Entrant] = {}
        self._house_accounts: list[Account] | None = None
        self._uploads: dict[tuple[str, int], Entrant] = {}

    def entrants(self, accounts: list[Account]) -> list[Entrant]:
        present = [each for each in accounts if not each.removed]
        if (named := [each for each in present if each.spec]) != self._house_accounts:
            self._house_accounts, self.house = named, self._load_house(named)
        chosen = [(each.label, each.playing) for each in present if each.playing]
        self._uploads = {key: self.upload(*key) for key in chosen}
        return [*self.house.values(), *self._uploads.values()]

    def upload(self, label: str, number: int) -> Entrant:
        if entrant := self._uploads.get((label, number)):
            return entrant
        with self._ladder.records() as records:
            (upload,) = records.uploads(label=label, number=number)
        return entrant_of(self._ladder, self._context, upload)

    def reload_house(self) -> None:
        self._house_accounts = None

    def _load_house(self, accounts: list[Account]) -> dict[str, Entrant]:
        run, store = self._ladder.run, self._store
        while True:
            entrants = [each for account in accounts for each in self._named(account)]
            with contextlib.closing(LoadedAgents(self._context.game)) as loaded:
                self.versions.watch(entrants)
                entrants = [each for e in entrants for each in self._admitted(loaded, e)]
                with contextlib.suppress(Edited):
                    entrants = self.versions.identify(entrants, loaded, store, run)
                    return {entrant.info.label: entrant for entrant in entrants}

    def _named(self, account: Account) -> list[Entrant]:
        """A house bot that has gone missing must not keep the organiser from removing it."""
        assert account.spec is not None
        try:
            folder = Path(account.folder or "")
            (entrant,) = self._context.roster.entrants({account.label: account.spec}, folder)
        except ArenaError as error:
            self._ladder.report_fault(f"The house bot {account.label} is left out: {error}")
            return []
        return [replace(entrant, info=entrant.info.model_copy(update={"student": None}))]

    def _admitted(self, loaded: LoadedAgents, entrant: Entrant) -> list[Entrant]:
        run, label = self._ladder.run, entrant.info.label
        try:
            admitted = loaded.admit([entrant], run.limits, run.isolate)
        except ArenaError as error:
            cause = str(error)
        else:
            if label not in loaded.refused:
                return admitted
            cause = loaded.refused[label].cause
        self._ladder.report_fault(f"The house bot {label} is left out: {cause}")
        return []
