import numpy as np
import pytest
import torch

from hushmove.core.window import UNKNOWN
from hushmove.ranker.scorer import Inputs, Scorer, log_total
from hushmove_server.certificate import certify
from hushmove_server.model import Model
from hushmove_server.synthetic import random_weights
from hushmove_server.training.choices import ABSENT, Choices, shortlist
from hushmove_server.training.evaluation import Record
from hushmove_server.training.learner import Learner
from hushmove_server.training.network import PlaintextNetwork, plaintext_logits
from hushmove_server.training.scorer_fit import fit_scorer, score
from hushmove_tools.city import MODEL


@pytest.fixture
def random():
    torch.manual_seed(0)
    return np.random.default_rng(0)


def learner(hidden, history):
    catalogue = Model.load(MODEL).catalogue
    return Learner(catalogue, np.arange(len(catalogue)), hidden, history).eval()


def test_answers_in_windows_equal_answers_one_at_a_time(random):
    weights = random_weights(places=9, hidden=8, history=3)
    rows, slots = random.integers(UNKNOWN, 9, 260), random.integers(0, 48, 260)
    wanted = np.array([0, 9, 10, 99, 100, 109, 110, 205, 259])
    expected = [plaintext_logits(weights, rows[: at + 1], slots[: at + 1]) for at in wanted]
    assert np.allclose(list(PlaintextNetwork(weights).answers(rows, slots, wanted)), expected)


@pytest.mark.parametrize(("hidden", "history"), [(128, 32), (5, 5)])
@torch.no_grad()
def test_the_exported_weights_compute_what_training_fitted(random, hidden, history):
    network = learner(hidden, history)
    weights = network.export()
    rows, slots = random.integers(UNKNOWN, 20, (1, 200)), random.integers(0, 48, (1, 200))
    queries = network(network.places(), torch.tensor(rows), torch.tensor(slots), skip=100)[0]
    fitted = queries @ network.places().T + network.place_bias()
    assert np.allclose(PlaintextNetwork(weights).logits(rows[0], slots[0], 100), fitted, atol=1e-4)


@torch.no_grad()
def test_export_caps_any_weights_to_the_cheapest_plan(random):
    network = learner(128, 32)
    for weights in network.parameters():
        weights += torch.randn_like(weights)
    plan = certify(network.export())
    assert (plan.gate_period, plan.candidate_period, plan.logit_bound) == (64, 32, 64)


def test_a_shortlist_stands_for_all_the_options(random):
    scores = random.normal(0, 2, 1000).astype(np.float32)
    scores[:100] = 2 * ABSENT
    lists = [shortlist(scores, None, 32, random) for _ in range(300)]
    totals = [np.exp(log_total(scores[options] + offsets)) for options, offsets in lists]
    assert np.mean(totals) == pytest.approx(np.exp(log_total(scores)), rel=0.02)
    options, _ = shortlist(scores, 500, 32, random)
    assert options.tolist().count(500) == 1
    assert options[0] == 500


def test_training_and_the_device_score_alike(random):
    dims = Inputs("abc", "de").dims(4)
    weights = {name: random.normal(size=size).astype(np.float32) for name, size in dims.items()}
    features, context = random.normal(size=(3, 5000)).astype(np.float32), np.float32([1, -2])
    tensors = {name: torch.tensor(value) for name, value in weights.items()}
    fitted = score(tensors, torch.tensor(features.T[None]), torch.tensor(context[None]))[0]
    assert np.allclose(Scorer(**weights)(features, context), fitted, atol=1e-4)


def test_fitting_on_sampled_options_recovers_the_true_weights(random):
    inputs, context = Inputs(["liked", "noise"], ["one"]), np.float32([1])
    truth, nothing = Scorer.by_name(inputs, {"liked": 1.5}, {"one": -5}), Scorer.by_name(inputs, {}, {})
    choices = Choices(inputs, 3000, 16, random)
    for features in random.normal(size=(3000, 2, 100)).astype(np.float32):
        pick = np.argmax(np.pad(truth(features, context), (0, 1)) + random.gumbel(size=101))
        choices.add(features, context, None if pick == 100 else pick, features[0], np.zeros(100, np.float32))
    start = Scorer.by_name(inputs, {"liked": 1}, {"one": -4.5})
    fitted = fit_scorer(start, inputs, choices, 0, 1, random)
    assert [*fitted.linear, *fitted.shared_linear] == pytest.approx([1.5, 0, -5], abs=0.15)
    assert fit_scorer(nothing, inputs, Choices(inputs, 1, 16, random), 4, 1, random) is nothing


def test_scores_count_ties_in_order_and_misses_as_zero():
    record = Record()
    for target in (0, 1, None, 2):
        record.add(np.array([0.45, 0.45, 0.1]), target)
    assert record.scores() == pytest.approx({"top1": 1 / 4, "top5": 3 / 4, "top10": 3 / 4, "mrr": 11 / 24})
    assert record.calibration_error() == pytest.approx(0.2)
