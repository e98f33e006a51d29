import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hushmove import InputError
from hushmove_tools.baselines.harness import joined
from hushmove_tools.baselines.interval import Tree, decide, relu, within
from tests.support.baselines import run_on, seeded, seeds, words

RING = 1 << 64


def inside(x, start, stop):
    return (x - start) % RING < (stop - start) % RING


def signed(x):
    return (x + RING // 2) % RING - RING // 2


@seeded
@given(words(64), words(64), st.lists(words(64), max_size=8), seeds, st.data())
def test_interval_is_exact_at_its_ends_however_the_shares_wrap(start, stop, others, seed, data):
    edges = [signed(end + step) for end in (start, stop) for step in (-1, 0, 1)]
    values = edges + others
    for share in (None, data.draw(words(64)), *edges):
        done = run_on(lambda x: within(x, start, stop), values, seed, device_share=share)
        assert joined(done).tolist() == [inside(x, start, stop) for x in values]


def test_only_the_device_needs_the_ends():
    done = run_on(lambda x: within(x, *((5, 9) if x.party.is_device else (0, 0))), range(12))
    assert np.flatnonzero(joined(done)).tolist() == [5, 6, 7, 8]


@seeded
@given(st.lists(words(64), min_size=1, max_size=16), seeds)
def test_relu(values, seed):
    assert joined(run_on(relu, values, seed, scale=16)).tolist() == [max(x, 0) for x in values]


@seeded
@given(st.integers(1, 4), seeds)
def test_tree_reaches_the_leaf_that_a_walk_does(depth, seed):
    generator, nodes = np.random.default_rng(seed), 2**depth - 1
    starts, stops = np.sort(generator.integers(-4, 5, (2, nodes)), axis=0)
    leaves = generator.integers(-RING // 2, RING // 2, nodes + 1)
    tree = Tree(generator.integers(3, size=nodes), starts, stops, leaves)
    samples = generator.integers(-4, 5, (20, 3))

    def walk(sample):
        node = 0
        while node < nodes:
            node = 2 * node + 1 + (starts[node] <= sample[tree.features[node]] < stops[node])
        return leaves[node - nodes]

    done = run_on(lambda x: decide(tree, x), samples, seed)
    assert joined(done).tolist() == [walk(sample) for sample in samples]
    assert len(done.messages) == 1 + 5 + depth


@pytest.mark.parametrize(("nodes", "leaves"), [(0, 1), (2, 3), (3, 2)])
def test_incomplete_tree_is_refused(nodes, leaves):
    with pytest.raises(InputError, match="leaves"):
        Tree(*np.zeros((3, nodes), np.int64), np.zeros(leaves, np.int64))


def test_messages_for_a_fixed_input_are_uniform():
    done = run_on(relu, [7] * 4000, device_share=0)
    for message in done.messages:
        ones = np.unpackbits(np.frombuffer(message, np.uint8)).reshape(-1, 8).mean(0)
        assert np.abs(ones - 0.5).max() < 0.04
