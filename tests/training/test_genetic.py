from types import SimpleNamespace

import numpy as np
import pytest

import arena
from arena.store.models import load_model
from arena.store.tensors import checksum, load_tensors
from arena_games.connect4 import tictactoe
from arena_games.flappy import flappy
from arena_plugins.evolution.genetic.base import CnsOptions, GaOptions
from arena_plugins.evolution.genetic.cns import FREQUENCY, VALUE, Chromosome, Code, GenePool
from arena_plugins.evolution.genetic.ssne import NOBODY, Operators, Ssne
from arena_plugins.evolution.genetic.trainer import HallOfFame
from arena_plugins.evolution.population import Generation
from arena_plugins.evolution.trials import Rivals
from arena_plugins.networks.layers import policy_network
from arena_plugins.networks.policy import MlpAgent, Policy
from toy_games import nim, toy

NIM = toy("nim", "compiled=true")
FLAPPY = "flappy:pipe_gap=125,max_pipes=50"
both_learners = pytest.mark.parametrize("learner", ["ga-agent", "cns-agent"])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def mean_score(game, trained):
    return arena.match(game, trained, games=100).standings[0].mean_score


def network(options):
    return policy_network(arena.Game(flappy()), options.hidden)


@both_learners
def test_it_learns_flappy(learner):
    trained = arena.train(FLAPPY, learner, steps=8_000_000, target=17, jobs=1)
    assert mean_score(FLAPPY, trained) > 12


@both_learners
def test_it_learns_continuous_actions(learner):
    trained = arena.train(toy("aim"), f"{learner}:population=16,episodes=4", steps=4000)
    assert mean_score(toy("aim"), trained) > -0.1


def test_a_compressed_convolutional_network_learns_a_board():
    trained = arena.train("tictactoe", "cns-agent:channels=8,hidden=0", steps=1_000_000, jobs=1)
    assert "convolutions" in load_model(trained.path).weights
    assert arena.match("tictactoe", trained, "random", games=1000).pairings[0].wins > 650


@pytest.mark.parametrize("opponent", ["self", "pool", "random"])
@both_learners
def test_it_learns_a_two_player_game(learner, opponent):
    options = "population=32,episodes=32,retests=64"
    trained = arena.train(NIM, f"{learner}:{options}", steps=100_000, opponent=opponent, jobs=1)
    assert arena.match(NIM, trained, "random", games=200).pairings[0].wins > 170
    assert len(load_model(trained.path).weights["weights"]) == (2 if opponent == "self" else 1)


@pytest.mark.parametrize("game", [NIM, FLAPPY], ids=["nim", "flappy"])
@both_learners
def test_a_run_is_the_same_when_resumed_and_on_any_number_of_cores(learner, game):
    def train(steps, **settings):
        trained = arena.train(game, f"{learner}:population=8,hall=2", steps=steps, **settings)
        arrays, facts = load_tensors(trained.path.with_suffix(".checkpoint"))
        return checksum(arrays, ""), facts["steps"]

    train(15_000, save="parts", jobs=1)
    state, steps = train(15_000, save="parts", resume=True, jobs=1)
    assert train(steps, jobs=2) == (state, steps)


def test_each_seat_is_trained_and_played_by_its_own_weights():
    game = arena.Game(nim(stones=3))
    policy = Policy(game, policy_network(game, hidden="0"), np.ones((2, 4), np.float32))
    # Biases alone decide: these take as many stones as they can, up to 1, 2 and 3.
    takes = np.hstack([np.zeros((3, 12)), np.tril([[1, 2, 3]] * 3)]).astype(np.float32)
    generation = Generation(arena.Training(game, 0, 1, None), policy, takes)
    rivals = Rivals(takes[[1, 0, 2]], seats=np.array([0, 1, 1]), noise=np.zeros(3))
    results = generation.play_episodes(np.arange(3), rivals)
    assert np.sign(results).tolist() == [[-1, -1, -1], [-1, 1, -1], [1, 1, -1]]

    games = arena.Training(game, 0, 1, None).environments(1)
    agent = MlpAgent(game, SimpleNamespace(weights=policy.model(takes[:2])))
    assert agent.act(games.batch) == 0
    games.step(np.array([0]))
    assert agent.act(games.batch) == 1


def test_crossover_takes_whole_units_from_the_mate(rng):
    children = Operators([(3, 8), (8, 2)], rng).cross(np.zeros((50, 50)), np.ones((50, 50)))
    for layer in children[:, :32].reshape(50, 4, 8), children[:, 32:].reshape(50, 9, 2):
        assert (layer == layer[:, :1]).all()
    assert 0.15 < children.mean() < 0.35


def test_mutation_is_sparse_and_mostly_small_but_leaps_and_resets(rng):
    parents = np.full((200, 1010), 50, np.float32)
    mutants = Operators([(100, 10)], rng).mutate(parents, share=0.1, strength=0.01)
    changed = mutants[mutants != 50]
    assert (parents == 50).all()
    assert len(changed) / parents.size == pytest.approx(0.05, abs=0.01)
    assert (abs(changed) < 1).mean() == pytest.approx(0.05, abs=0.01)
    assert 0.02 < ((abs(changed - 50) > 2) & (changed > 1)).mean() < 0.05


def test_elites_survive_and_a_lucky_challenger_does_not_become_champion(rng):
    options = GaOptions(population=20, episodes=1, retests=9)
    ssne = Ssne(network(options), options, rng)
    before = ssne.arrays()["weights"]
    ssne.evolve(lambda weights, games: np.arange(len(weights)) * (1 if games == 1 else -1))
    assert (ssne.arrays()["weights"][:4] == before[[0, 19, 18, 17]]).all()
    challenger = ssne.arrays()["weights"][19]
    ssne.evolve(lambda weights, games: np.arange(len(weights)))
    assert (ssne.champion == challenger).all()


def test_the_genealogy_leads_from_a_founder_to_the_champion(rng):
    options = GaOptions(population=20)
    ssne = Ssne(network(options), options, rng)
    for _ in range(40):
        ssne.evolve(lambda weights, games: weights.sum(axis=1))
    numbers, generations, parents, mates = ssne.model_arrays()["genealogy"].T
    assert parents.tolist() == [NOBODY, *numbers[:-1]]
    assert numbers[-1] == ssne.arrays()["numbers"][0]
    assert generations[0] == 0 < np.diff(generations).min() < 10 < len(numbers)
    assert NOBODY < mates.max() < numbers[-1]


def test_low_frequencies_decode_to_smooth_tensors():
    def tensor(frequency):
        genes = np.array([[[frequency, 1.0], [0, 0]]])
        return Chromosome((4, 6), rows=2, spread=2**0.5).decode(genes).reshape(4, 6)

    def wave(length, half_periods):
        return 2**0.5 * np.cos(np.pi * half_periods * (np.arange(length) + 0.5) / length)

    assert tensor(0) == pytest.approx(np.ones((4, 6)))
    assert tensor(1) == pytest.approx(np.outer(np.ones(4), wave(6, 1)), abs=1e-6)
    assert tensor(23) == pytest.approx(np.outer(wave(4, 3), wave(6, 5)), abs=1e-6)


def test_splicing_joins_a_head_to_a_tail(rng):
    low, high = np.zeros((2, 400, 8, 2))
    low[:, :4], high[:, :4] = np.c_[0:4, np.ones(4)], np.c_[10:14, np.ones(4)]
    children = Chromosome((50,), rows=8, spread=1).splice(rng, low, high)
    found = {tuple(genes[genes[:, VALUE] != 0, FREQUENCY]) for genes in children}
    assert found == {(*range(a), *range(10 + b, 14)) for a in range(5) for b in range(5)}


def test_genes_stay_distinct_and_in_order_however_they_are_bred(rng):
    chromosome = Chromosome((3, 4), rows=6, spread=1)
    genes = founders = chromosome.tidy(chromosome.new_genes(rng, 30))
    for _ in range(20):
        genes = chromosome.splice(rng, genes, genes[::-1])
        genes = chromosome.mutate(rng, genes, np.full(30, 0.5), step=1)
    assert not np.isin(genes[..., VALUE], founders[..., VALUE]).all()
    for each in genes:
        frequencies = each[: np.count_nonzero(each[:, VALUE]), FREQUENCY].tolist()
        assert frequencies == sorted(set(frequencies) & set(range(12)))


def test_a_models_genome_is_a_tenth_of_its_weights_and_decodes_to_them():
    arrays = load_model(arena.train(FLAPPY, "cns-agent", steps=1).path).weights
    code = Code(network(CnsOptions()), compression=10)
    assert 10 * arrays["genome.0"].size <= arrays["weights"].size
    assert (code.decode(arrays["genome.0"][None]) == arrays["weights"]).all()


def test_the_gene_pool_is_bounded_and_a_lucky_genome_sinks(rng):
    options = CnsOptions(population=8, pool=5, elites=0.25)
    pool = GenePool(network(options), options, rng)
    pool.evolve(lambda weights, games: 4.0 * (np.arange(len(weights)) == 0))
    lucky, leads = pool.champion, []
    for _ in range(4):
        pool.evolve(lambda weights, games: 1.5 * (weights != lucky).any(axis=1))
        leads.append((pool.champion == lucky).all())
    assert leads == [True, False, False, False]  # Its mean falls from 4 to 2, and then to 1.33.
    assert pool.arrays()["means"].tolist() == [1.5] * 5


def test_the_hall_of_fame_samples_the_whole_run(rng):
    hall = HallOfFame(100, np.zeros(1))
    hall.consider(rng, np.ones(1))
    assert set(hall.draw(rng, 50).ravel()) == {0, 1}
    for generation in range(2, 3000):
        hall.consider(rng, np.array([generation]))
    assert np.bincount(hall.draw(rng, 1000).ravel().astype(int) // 1000).min() > 200


def test_candidates_fare_the_same_together_as_alone(rng):
    game = arena.Game(tictactoe())
    plan = policy_network(game, "16", channels="4x2", history=2)
    policy = Policy(game, plan, np.array([[0] * 18, [1] * 18], np.float32))
    candidates, rival = np.split(Operators(plan.shapes, rng).founders(72), [64])
    rivals = Rivals(rival, seats=np.arange(8) % 2, noise=np.zeros(8))

    def results(group):
        generation = Generation(arena.Training(game, 0, 1, None), policy, group)
        return generation.play_episodes(np.arange(8), rivals).tolist()

    assert results(candidates) == [results(each[None])[0] for each in candidates]


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        ("cns-agent:channels=4", r"needs a board or a picture, not observations of shape \(8,\)"),
        ("cns-agent:hidden=0", "compression=10 leaves 0 genes for the 2 tensors"),
        ("ga-agent:hidden=2000x2000", "population=64 of .* weights each is past the limit"),
    ],
)
def test_impossible_networks_are_refused(learner, message):
    with pytest.raises(arena.InputError, match=message):
        arena.train("flappy", learner, steps=1)
