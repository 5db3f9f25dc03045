"""One turn of the same game, as a psyleague script."""

import json
import os
import random
import subprocess
import sys

seed = int(os.environ["ARENA_SEED"])
price = random.Random(seed).randrange(50, 80)
runs = [subprocess.run([bot], input=b"%d\n" % price, capture_output=True) for bot in sys.argv[1:]]
bids = [int(run.stdout or price + 1) for run in runs]
scores = [bid if bid <= price else -1 for bid in bids]
result = {
    "ranks": [sum(score < other for other in scores) for score in scores],
    "errors": [int(score < 0) for score in scores],
    "test_data": {"seed": seed, "price": str(price), "map": "plain"},
    "player_data": [{"bid": str(bid)} for bid in bids],
}
print(json.dumps(result))
