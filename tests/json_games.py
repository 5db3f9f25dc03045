"""Tiny games whose actions are JSON, or that a function judges whole."""

import subprocess

import arena


def json_game(name, options=""):
    return f"{__file__}:{name}{',' + options if options else ''}"


def auction(players: int = 3, lots: int = 2):
    """All send {"bid": N} at once, or null. The highest bid scores, and one over 9 is a foul."""

    def start(state):
        state["left"], state["size"], state["fouls"] = lots, state["seed"] // 4 % 30, {}
        state["bids"], state["spent"] = [], [0] * players

    def step(state, actions):
        bids = [(action or {}).get("bid", 0) for action in actions]
        for seat, bid in enumerate(bids):
            state["score"][seat] += bid == max(bids)
            state["spent"][seat] += bid
            if bid > 9:
                state["fouls"][seat] = f"bid {bid}"
        state["bids"].append(bids)
        state["left"] -= 1
        state["done"] = state["left"] == 0

    return arena.Rules(
        players=players,
        json=True,
        simultaneous=True,
        chance=True,
        start=start,
        step=step,
        observe=lambda state, out: out.update(size=state["size"], bids=state["bids"]),
        fouls=lambda state: state["fouls"],
        stats=lambda state: {"size": state["size"], "spent": state["spent"]},
        html=lambda state, labels: f"<p>{labels} {state['bids']}</p>",
        move_time=7,
    )


def shouting(players: int = 2):
    """Each command prints its score, and fails if that is no number."""

    def judge(seed, commands):
        said = [subprocess.run(c.split(), capture_output=True, text=True).stdout for c in commands]
        failures = {
            seat: "no number" for seat, text in enumerate(said) if not text.strip().isdigit()
        }
        scores = [-1 if seat in failures else int(text) for seat, text in enumerate(said)]
        output = "".join(said) + "." * 40_000 + "end"
        return arena.Judgement(scores=scores, failures=failures, stats={"size": 3}, output=output)

    return arena.JudgedRules(players=players, judge=judge)
