import itertools

from arena.tournament.dispatch import BlockQueue


def test_short_pairings_travel_together_but_untimed_and_last_ones_alone():
    pairs = list(itertools.combinations(range(12), 2))
    queue = BlockQueue()
    queue.fill({pair: [range(10)] for pair in pairs})
    for entrant in range(11):
        queue.begin_with(entrant, 80)
    sent = []
    while queue.rounds_left:
        sent.append(queue.take_several(workers=2))
    assert max(map(len, sent)) == len(sent[0]) == 8
    assert all(len(blocks) == 1 for blocks in sent if any(11 in group for group, _ in blocks))
    rounds = [(group, n) for blocks in sent for group, numbers in blocks for n in numbers]
    assert sorted(rounds) == list(itertools.product(pairs, range(10)))

    queue.begin_with(11, 80)
    queue.fill({pair: [range(10)] for pair in pairs[:4]})
    assert len(queue.take_several(workers=2)) == 1
