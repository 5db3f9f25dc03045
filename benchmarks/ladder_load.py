"""A large ladder under load, on loopback: 200 entrants, a million stored games, 50 readers.

Prints a Markdown table, and exits 1 if a target is missed. Needs Linux, for the sandbox.
"""

import argparse
import asyncio
import contextlib
import gzip
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

import arena
from arena.engine.agent import RandomMoves
from arena.engine.openings import Openings
from arena.engine.referee import LabelledAgent, play_rounds
from arena.engine.seeds import Purpose
from arena.loading.context import set_up
from arena.server import uploads
from arena.server.ladder import Ladder
from arena.store.blocks import CHUNK, Block
from arena.store.run import Fixture
from arena.store.runs import Store

ENTRANTS, GAMES, BLOCK_ROUNDS, READERS, UPLOADS = 200, 1_000_000, 16, 50, 3
SECONDS_BETWEEN_UPLOADS, MOST_SECONDS = 15, 120
NAME = "load"
BOT = "# {}\ndef choose(turn):\n    return turn.rng.choice(turn.legal)\n"


@contextlib.contextmanager
def serving() -> Iterator[tuple[int, psutil.Popen]]:
    # With so high a cap, nobody rests.
    command = ["serve", "connect4", "--name", NAME, "--port", "0", "--games", "1000000"]
    server = psutil.Popen([sys.executable, "-m", "arena", *command], stdout=subprocess.PIPE)
    try:
        yield int(server.stdout.readline().rpartition(b":")[2]), server
    finally:
        server.terminate()
        server.wait()


def fill() -> None:
    """The entrants are real uploads. Their stored games are random play, in small blocks."""
    with serving():
        arena.invite(NAME, [f"bot{number}" for number in range(ENTRANTS)])
    context, rng = set_up("connect4", {}), np.random.default_rng(0)
    with Store(context.project.home) as store:
        run = store.run(NAME)
        ladder = Ladder(context.project, context.source, context.flags, run, True, 2**20, None)
        passed = []
        with ladder.records(writing=True) as records:
            for account in records.accounts():
                source = BOT.format(account.label).encode()
                upload = uploads.accept(ladder, records, account, "bot.py", source)
                passed.append(records.update(upload, status="passed"))
                records.update(account, playing=1)
        run = replace(run, entrants=[uploads.entrant_of(ladder, context, u).info for u in passed])
        store.save(run)
        game, waves = context.game, []
        players = [LabelledAgent(label, RandomMoves(game)) for label in "ab"]
        openings = Openings(game, run.opening_plies, run.seed, Purpose.MATCH)
        for first in range(0, GAMES // 2, CHUNK):
            rounds, blocks = range(first, min(first + CHUNK, GAMES // 2)), []
            games = play_rounds(game, players, run.seed, rounds, openings.of(rounds))
            for start in rounds[::BLOCK_ROUNDS]:
                group = run.group_of([run.labels[n] for n in rng.choice(ENTRANTS, 2, False)])
                blocks.append(
                    Block(group, rounds, games).within(range(start, start + BLOCK_ROUNDS))
                )
                waves.append([Fixture(group, start, start + BLOCK_ROUNDS)])
            store.add(run, blocks, {})
        store.save(replace(run, waves=waves))


class Reader:
    """One connection, with as little work as can be, since it shares the server's cores."""

    def __init__(self, port: int) -> None:
        self._port = port

    async def get(self, path: str) -> bytes:
        if not hasattr(self, "_streams"):
            self._streams = await asyncio.open_connection("127.0.0.1", self._port)
        incoming, outgoing = self._streams
        outgoing.write(f"GET {path} HTTP/1.1\r\nHost: a\r\nAccept-Encoding: gzip\r\n\r\n".encode())
        head = await incoming.readuntil(b"\r\n\r\n")
        length = re.search(rb"content-length: (\d+)", head)
        if not (length and head.startswith(b"HTTP/1.1 200")):
            raise RuntimeError(f"{path} answered {head!r}")
        return await incoming.readexactly(int(length[1]))


async def read_pages(port: int, seed: int, pause: float, times: dict[str, list[float]]) -> None:
    """Goes from the standings to an entrant, its games, and one game's page."""
    reader, rng = Reader(port), random.Random(seed)

    async def visit(kind: str, path: str) -> bytes:
        await asyncio.sleep(rng.uniform(0, 2 * pause))
        started = time.perf_counter()
        body = await reader.get(path)
        times[kind].append(time.perf_counter() - started)
        return body

    while True:
        label = f"bot{rng.randrange(ENTRANTS)}"
        await visit("the standings", "/")
        await visit("an entrant", f"/entrants/{label}")
        page = gzip.decompress(await visit("a list of games", f"/games?entrant={label}"))
        for path in rng.sample(
            found := re.findall(rb'href="(/games/.+?)"', page), min(1, len(found))
        ):
            await visit("a game", path.decode())


async def first_rating(port: int, number: int) -> float:
    """The seconds from starting `arena submit` until the standings rate that upload."""
    (invitation,) = await asyncio.to_thread(arena.invite, NAME, f"late{time.time_ns()}")
    Path("bot.py").write_text(BOT.format(number))
    started = time.perf_counter()
    command = sys.executable, "-m", "arena", "submit", invitation.link, "bot.py"
    client = await asyncio.create_subprocess_exec(*command, stdout=subprocess.DEVNULL)
    rated = re.compile(rf'"agent": "{invitation.label}", "games": [1-9]'.encode())
    while time.perf_counter() - started < MOST_SECONDS:
        if rated.search(gzip.decompress(await Reader(port).get("/api/standings"))):
            break
        await asyncio.sleep(0.25)
    assert await client.wait() == 0
    return time.perf_counter() - started


async def watch_memory(server: psutil.Popen, peaks: dict[str, float]) -> None:
    """Shared pages count once, by PSS. The matchmaker is the largest of the server's children."""
    while True:
        sizes = {}
        for process in (server, *server.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                sizes[process] = (await asyncio.to_thread(process.memory_full_info)).pss / 1e6
        own = [server, *server.children()]
        now = {"server": sum(sizes.get(each, 0) for each in own), "all": sum(sizes.values())}
        now["resident"] = (
            sum(each.memory_info().rss for each in own if sizes.get(each, 0) > 20) / 1e6
        )
        peaks |= {name: max(size, peaks.get(name, 0)) for name, size in now.items()}
        await asyncio.sleep(2)


async def measure(port: int, server: psutil.Popen, pause: float) -> bool:
    async def games() -> int:
        return json.loads(gzip.decompress(await Reader(port).get("/api/standings")))["games"]

    times: dict[str, list[float]] = defaultdict(list)
    peaks: dict[str, float] = {}
    before, started, waits = await games(), time.perf_counter(), []
    work = [
        watch_memory(server, peaks),
        *(read_pages(port, n, pause, times) for n in range(READERS)),
    ]
    tasks = list(map(asyncio.create_task, work))
    for number in range(UPLOADS):
        await asyncio.sleep(SECONDS_BETWEEN_UPLOADS)
        waits.append(await first_rating(port, number))
    for task in tasks:
        task.result() if task.done() else task.cancel()
    seconds, every = time.perf_counter() - started, [t for each in times.values() for t in each]

    print(
        f"\n{READERS} readers, pausing for {pause:g} s on average; {before:,} games at the start\n"
    )
    print("| What | Measured | Target |\n|---|---|---|")
    for kind, each in {"any page": every, **times}.items():
        target = "300 ms" * (each is every)
        print(f"| 95th percentile, {kind} | {1000 * np.quantile(each, 0.95):.0f} ms | {target} |")
    print(f"| Pages a second | {len(every) / seconds:.0f} | |")
    print(f"| Games played meanwhile | {await games() - before:,} in {seconds:.0f} s | |")
    print(f"| First rating | {', '.join(f'{each:.0f}' for each in waits)} s | 30 s |")
    print(f"| Memory of the web server and matchmaker | {peaks['server']:.0f} MB | 500 MB |")
    print(f"| ... counting shared pages twice | {peaks['resident']:.0f} MB | |")
    print(f"| ... with the workers, checks and bots | {peaks['all']:.0f} MB | |", flush=True)
    return bool(np.quantile(every, 0.95) < 0.3 and max(waits) < 30 and peaks["server"] < 500)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", help="Keep the ladder here, to measure it again.")
    parser.add_argument("--pause", type=float, nargs="+", default=[1, 0], help="Between pages.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(arguments.folder or scratch):
        os.environ["ARENA_HOME"] = str(Path("home").absolute())
        if not Path("home").exists():
            fill()
        with serving() as (port, server):
            met = [asyncio.run(measure(port, server, pause)) for pause in arguments.pause]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
