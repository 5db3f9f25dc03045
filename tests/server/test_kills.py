import contextlib
import random
import threading
import time

import httpx

import arena
from ladders import RANDOM, Ladder
from tournament.watching import wait_for

KILLS = 20


def test_no_accepted_upload_or_stored_game_is_lost_or_doubled(folder):
    """Two entrants upload all the time. The house bots' games must only ever be added to."""
    rng, stop, accepted, games = random.Random(0), threading.Event(), {}, {}

    def keep_uploading(entrant):
        sent = 0
        while not stop.wait(0.05) and sent < KILLS:
            source = f"# {entrant.token[:4]} {sent} {'.' * 200_000}\n{RANDOM}"
            with contextlib.suppress(httpx.HTTPError):  # The same file is then sent again.
                if (answer := entrant.send_file(source)).status_code == 200:
                    accepted[entrant, answer.json()["version"]] = source
                    sent += 1
                elif answer.status_code == 429:
                    time.sleep(0.5)

    def stored_games():
        return arena.listing("runs")[0]["games"]

    house = ("a=mcts:5", "b=mcts:5", "--no-sandbox", "--trusted")
    with Ladder(folder, *house, games=10**6, jobs=2) as ladder:
        entrants = ladder.invite("ann", "bob")
        threads = [threading.Thread(target=keep_uploading, args=[each]) for each in entrants]
        try:
            for thread in threads:
                thread.start()
            for kill in range(KILLS):
                # However slow the machine, some kills come just as an upload or a game is stored.
                if watched := {1: accepted.__len__, 3: stored_games}.get(kill % 5):
                    before = watched()
                    wait_for(lambda watched=watched, before=before: watched() != before)
                else:
                    time.sleep(rng.uniform(0, 1.5))
                ladder.kill(children_too=kill % 2 == 0)
                lines = [line | {"number": 0} for line in arena.export("club")]
                now = {line["id"]: line for line in lines}
                assert len(now) == len(lines) == arena.show("club").planned_games
                assert games.items() <= now.items()
                games = {id_: line for id_, line in now.items() if {*line["players"]} == {"a", "b"}}
                ladder.start()
        finally:
            stop.set()
            for thread in threads:
                thread.join()

        assert games
        assert len(accepted) > 4
        for entrant in entrants:
            sources = []
            while (file := entrant.get(f"/me/versions/{len(sources) + 1}/file")).status_code == 200:
                sources.append(file.text)
            mine = {n: source for (owner, n), source in accepted.items() if owner is entrant}
            assert mine.items() <= dict(enumerate(sources, 1)).items()
            assert len(set(sources)) == len(sources)
            latest = len(sources)
            wait_for(lambda e=entrant, n=latest: e.get("/api/me").json()["playing"] == n)
    assert not any(each.forfeits for each in arena.show("club").standings)
    assert arena.verify("club").passed
