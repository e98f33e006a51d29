import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

from hushmove import ModelError
from hushmove.core import Plan
from hushmove_server import model as model_file
from hushmove_server.certificate import certify
from hushmove_server.model import Model
from hushmove_server.synthetic import random_model, random_weights


@pytest.fixture(scope="module")
def model():
    return random_model(places=20, hidden=8)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model")
    return tmp_path / "model"


def test_a_saved_model_loads_whole_and_privately(model, saved):
    loaded = Model.load(saved)
    assert (loaded.digest, loaded.plan) == (model.digest, model.plan)
    assert list(loaded.catalogue) == list(model.catalogue)
    assert saved.stat().st_mode & 0o777 == 0o600
    assert list(saved.parent.iterdir()) == [saved]


def test_loading_needs_no_torch(saved):
    code = "import sys, hushmove_server.model as m; m.Model.load(sys.argv[1]); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, saved], text=True) == "False\n"


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content + b"\0",
        lambda content: content[:9000] + bytes([content[9000] ^ 1]) + content[9001:],
        lambda content: pickle.dumps({"weights": 1}),
    ],
    ids=["empty", "truncated", "extended", "one bit", "a pickle"],
)
def test_a_damaged_file_is_refused(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(ModelError, match="damaged"):
        Model.load(saved)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ModelError, match="absent: No such file"):
        Model.load(tmp_path / "absent")


def test_a_later_format_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(model_file, "FORMAT_VERSION", 2)
        random_model(places=2, hidden=1).save(tmp_path / "model")
    with pytest.raises(ModelError, match="Upgrade"):
        Model.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("current.weight_hh", np.nan, "NaN"),
        ("output_bias", np.inf, "infinity"),
        ("place_embedding", 16, "place_embedding is out of range"),
        ("time_embedding", -15.9999, "time_embedding is out of range"),
        ("history.bias_ih", 600, "gate period"),
        ("output_weight", 600, "logit bound"),
    ],
)
def test_weights_past_a_limit_are_refused(model, name, value, cause):
    weights = {key: values.copy() for key, values in model.weights.items()}
    weights[name].flat[0] = value
    with pytest.raises(ModelError, match=cause):
        Model(weights, model.catalogue, model.ranker, 0.0)


@pytest.mark.parametrize("error", [0.021, np.nan, -1])
def test_too_much_measured_error_is_refused_at_load(tmp_path, error):
    model = random_model(places=2, hidden=1)
    model.measured_error = error
    model.save(tmp_path / "model")
    with pytest.raises(ModelError, match="measured logit error"):
        Model.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("sizes", "cause"),
    [
        ({"places": 1}, "places is 1"),
        ({"places": 100_001, "hidden": 1, "place_width": 1}, "places is 100001"),
        ({"hidden": 513}, "hidden is 513"),
        ({"hidden": 4, "history": 5}, "must not exceed"),
    ],
)
def test_sizes_past_a_limit_are_refused(sizes, cause):
    with pytest.raises(ModelError, match=cause):
        certify(random_weights(**sizes))


def test_arrays_that_do_not_fit_are_refused():
    weights = random_weights()
    with pytest.raises(ModelError, match="do not fit"):
        certify(weights | {"output_bias": weights["output_bias"][1:]})


def test_the_plan_shows_only_powers_of_two_of_the_bounds():
    plans = {certify(random_weights(seed=seed)) for seed in range(3)}
    assert len(plans) == 1
    plan = plans.pop()
    assert Plan.from_json(json.loads(json.dumps(plan.to_json()))).digest == plan.digest
    with pytest.raises(ModelError, match="power of two"):
        Plan.from_json(plan.to_json() | {"gate_period": 48})
