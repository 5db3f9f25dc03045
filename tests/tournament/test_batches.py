"""Agents for which a call costs the same whatever it holds, and agents that fail on batches."""

import time

import arena


def test_a_slow_call_is_given_batches():
    sizes = []

    class Remote(arena.Agent):
        def act(self, batch):
            sizes.append(len(batch))
            time.sleep(0.15)
            return batch.random_actions()

    arena.match("pile:stones=12", Remote, "random", games=200, jobs=1)
    assert max(sizes) >= 20


def test_an_agent_that_fails_only_on_batches_gets_one_notice_and_no_forfeit(capsys):
    class Narrow(arena.Agent):
        def act(self, batch):
            (action,) = batch.random_actions()
            return [action]

    result = arena.match("pile", Narrow, "random", games=200, jobs=1)
    assert [each.forfeits for each in result.standings] == [0, 0]
    assert capsys.readouterr().err.count("fails on a batch of games but not on each alone") == 1
