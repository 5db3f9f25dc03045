import contextlib

import pytest

import arena
from arena.store.experiments import ExperimentFolder
from arena.store.locks import lock_new_name
from arena.tuning.journal import open_journal


def test_experiments_that_run_at_once_get_different_names(tmp_path):
    folder = ExperimentFolder(tmp_path)
    with folder.claim(None, "trial") as first, folder.claim(None, "trial") as second:
        assert (first, second) == ("trial-1", "trial-2")
        with pytest.raises(arena.InputError, match="another command"), folder.claim(first, ""):
            pass


def test_a_new_search_passes_over_the_stored_and_the_running(tmp_path):
    (tmp_path / "tuning").mkdir()
    (tmp_path / "tuning/tune-1.json").write_text("{}")
    with open_journal(tmp_path, None, "tune") as one, open_journal(tmp_path, None, "tune") as other:
        assert (one.name, other.name) == ("tune-2", "tune-3")


def test_a_name_that_is_stored_just_before_it_is_locked_is_not_new():
    stored = set()

    def lock(name):
        stored.add("trial-1")
        return contextlib.nullcontext()

    with lock_new_name(lock, stored.__contains__, "trial") as name:
        assert name == "trial-2"
