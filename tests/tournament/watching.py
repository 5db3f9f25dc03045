"""Ways to follow a run from outside its process."""

import contextlib
import shutil
import time
from pathlib import Path

import psutil

import arena

PATIENCE = 240  # Seconds; only a failing test waits this long.


def install_probe(site, version="1.0"):
    """Lay out `arena_probe` in the folder `site` as pip would."""
    info = site / f"arena_probe-{version}.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: arena-probe\nVersion: {version}\n")
    (info / "entry_points.txt").write_text("[arena]\nprobe = arena_probe\n")
    shutil.copy(Path(__file__).with_name("arena_probe.py"), site)
    return site


class Signals:
    """The folder through which a test talks to the `probe` agent."""

    def __init__(self, folder):
        self.folder = folder
        self.agent = f"probe=probe:signals={folder}"
        folder.mkdir()

    def set(self, name, value):
        (self.folder / name).write_text(str(value))

    def process_ids(self):
        return {int(path.name.removeprefix("pid-")) for path in self.folder.glob("pid-*")}

    def processes(self):
        return [psutil.Process(each) for each in self.process_ids()]


def wait_for(condition, process=None):
    """Looks ever less often, since looking takes a core from what is awaited."""
    started = time.monotonic()
    while not condition():
        assert process is None or process.poll() is None, process.communicate()
        waited = time.monotonic() - started
        assert waited < PATIENCE
        time.sleep(min(0.02 + waited / 25, 0.2))


def stored(name):
    return sum(run["games"] for run in arena.listing("runs") if run["name"] == name)


def outcome(name):
    """All that two equal runs have in common."""
    table = arena.show(name).to_dict()
    del table["run"]
    return table, list(arena.export(name))


def family(process_id):
    return psutil.Process(process_id).children(recursive=True)


def alive(processes):
    found = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found
