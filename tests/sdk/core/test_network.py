"""The network on shares against the same equations in torch."""

import numpy as np
import pytest

from hushmove import Catalogue, Place
from hushmove.core.simulation import Simulation
from hushmove.core.window import UNKNOWN
from hushmove.ranker import Ranker
from hushmove_server.model import MAX_ERROR, Model
from hushmove_server.synthetic import random_weights
from hushmove_server.training.network import plaintext_logits


def model_of(weights):
    places = Catalogue(Place(str(row)) for row in range(len(weights["output_bias"])))
    return Model(weights, places, Ranker.default(), 0.0)


def visits_for(model, count):
    generator = np.random.default_rng(count)
    rows = generator.integers(0, model.plan.places, count)
    rows[generator.random(count) < 0.3] = UNKNOWN
    return rows, generator.integers(0, 48, count)


def assert_agrees(model, count, steps=1, rows=None):
    """On a full request after `count` visits, and on each step after it."""
    simulation = Simulation(model.plan, model.layers)
    drawn, slots = visits_for(model, count + steps)
    rows = drawn if rows is None else np.array(rows)
    request = simulation.full(rows[:count], slots[:count])
    for seen in range(count, count + steps + 1):
        expected = plaintext_logits(model.weights, rows[:seen], slots[:seen])
        assert np.abs(request.outcome.logits - expected).max() <= MAX_ERROR
        if seen < count + steps:
            request = simulation.step(request, rows[seen], slots[seen])
    return expected


@pytest.mark.parametrize("count", [1, 2, 9, 10, 11, 99, 100, 101, 109, 110, 111, 1234])
def test_histories_of_every_length(count):
    assert_agrees(model_of(random_weights(hidden=32)), count, steps=2)


def test_steps_run_on_through_blocks_and_past_the_window():
    assert_agrees(model_of(random_weights(hidden=16)), 3, steps=125)


@pytest.mark.parametrize(
    "sizes",
    [
        {"places": 2, "hidden": 1, "place_width": 1, "time_width": 1},
        {"places": 2049, "hidden": 10, "history": 10, "place_width": 7, "time_width": 3},
        {"places": 9, "hidden": 512, "history": 512},
        {"places": 9, "hidden": 7, "history": 3, "place_width": 1024},
        {"places": 100_000, "hidden": 8, "place_width": 4},
    ],
    ids=str,
)
def test_sizes_at_the_limits(sizes):
    assert_agrees(model_of(random_weights(**sizes)), 15)


def test_first_and_last_rows_and_only_personal_places():
    model = model_of(random_weights(places=2057, hidden=16))
    assert_agrees(model, 3, rows=[0, 2047, 2048, 2056])
    assert_agrees(model, 3, rows=[UNKNOWN] * 4)


def test_embeddings_at_their_bound():
    weights = random_weights(hidden=16)
    weights["place_embedding"] = np.sign(weights["place_embedding"]) * 15.999
    for gru in ("current", "history"):
        weights[f"{gru}.weight_ih"] /= 8
    assert_agrees(model_of(weights), 25)


@pytest.mark.parametrize("bias", [15, 100, 480])
def test_saturated_grus(bias):
    weights = random_weights(hidden=16)
    for gru in ("current", "history"):
        weights[f"{gru}.bias_ih"] = np.sign(weights[f"{gru}.bias_ih"]) * bias / 2
        weights[f"{gru}.bias_hh"] = np.abs(weights[f"{gru}.bias_ih"]) * np.sign(weights[f"{gru}.bias_hh"])
    model = model_of(weights)
    assert model.plan.gate_period > 2 * bias
    assert_agrees(model, 25)


def following_the_sign_of_the_place(current_sign):
    """Every state goes straight to +-1: place 0 drives the history GRU up, and place 1 down."""
    weights = {name: np.zeros_like(values) for name, values in random_weights(places=4).items()}
    weights["place_embedding"][:2, 0] = 1, -1
    for gru, sign in (("history", 1), ("current", current_sign)):
        _, update, _ = np.split(weights[f"{gru}.bias_ih"], 3)
        _, _, candidate = np.split(weights[f"{gru}.weight_ih"], 3)
        update[:], candidate[:, 0] = -21, 10 * sign
    weights["output_weight"][:, -32:] = 0.25
    return weights


@pytest.mark.parametrize(
    ("current_sign", "rows"),
    [
        (1, [0] * 101),
        (-1, [0] * 101),
        (-1, [0, 0]),
        (1, [1] * 99 + [0, 1]),
        (1, [0, 1] * 50 + [0]),
        (1, [2] * 50),
    ],
    ids=["upper bound", "lower bound", "lower bound alone", "one dominant", "both bounds", "all zero"],
)
def test_extreme_scores(current_sign, rows):
    assert_agrees(model_of(following_the_sign_of_the_place(current_sign)), len(rows) - 1, rows=rows)


@pytest.mark.parametrize("bound", [16, 64, 128, 512])
def test_logits_at_their_bound(bound):
    weights = following_the_sign_of_the_place(1)
    signs = np.array([1, -1, 1, -1], np.float32)
    weights["output_weight"][:] = signs[:, None] / 16
    weights["output_bias"][:] = signs * (bound / 1.01 - 10.001)
    model = model_of(weights)
    assert model.plan.logit_bound == bound
    assert np.abs(assert_agrees(model, 5, rows=[0] * 6)).min() > 0.989 * bound
