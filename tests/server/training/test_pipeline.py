import numpy as np
import polars as pl
import pytest

from hushmove import InputError, ModelError
from hushmove.history import History
from hushmove_server.training import pipeline
from hushmove_server.training.evaluation import evaluate, held_out_people
from hushmove_server.training.network import plaintext_logits
from hushmove_server.training.people import split_users
from hushmove_server.training.settings import Settings
from tests.support.checkins import town_frame

TINY = Settings(min_users=1, hidden=8, epochs=2)


@pytest.fixture(scope="module")
def frame(tmp_path_factory):
    return town_frame(tmp_path_factory.mktemp("town"), people=160, days=9)


@pytest.fixture(scope="module")
def model(frame):
    return pipeline.train(frame, Settings(holdout=0.2, hidden=64))


@pytest.fixture
def tiny(tmp_path):
    return town_frame(tmp_path, people=3, days=2)


def test_the_server_helps_people_that_it_never_saw(frame, model):
    report = evaluate(model, held_out_people(frame, model.catalogue, 0.2))
    assert report["cases"] == len(split_users(frame, 0.2)[1]) - split_users(frame, 0.2)[1]["user"].n_unique()
    assert report["product"]["mrr"] > report["device_only"]["mrr"] > 0.35
    assert report["new_places"]["product"]["top10"] > report["new_places"]["device_only"]["top10"] + 0.05
    assert max(report["calibration_error"].values()) < 0.06


def test_the_model_is_measured_and_lists_no_home(model):
    assert 0 < model.measured_error < 0.02
    assert not [place for place in model.catalogue.ids if place.startswith("home")]


def test_evaluation_agrees_with_what_the_device_would_answer(frame, model):
    person = held_out_people(frame, model.catalogue, 0.2)[0]
    visits, reciprocals = list(person.visits()), {False: [], True: []}
    for at in range(1, len(visits)):
        logits = plaintext_logits(model.weights, person.rows[:at], person.slots[:at])
        history = History(model.catalogue, visits[:at])
        for new in {False, visits[at].place not in history.ids}:
            ranked = [g.place for g in model.ranker.rank(history, model.catalogue, logits, top=999, new=new)]
            reciprocals[new].append(
                1 / (ranked.index(visits[at].place) + 1) if visits[at].place in ranked else 0
            )
    report = evaluate(model, [person])
    assert report["product"]["mrr"] == pytest.approx(np.mean(reciprocals[False]))
    assert report["new_places"]["product"]["mrr"] == pytest.approx(np.mean(reciprocals[True]))


def test_held_out_users_change_nothing_in_the_model(tmp_path):
    frame = town_frame(tmp_path, people=8, days=2)
    training, held_out = split_users(frame, 0.5)
    assert len(held_out)
    settings = Settings(holdout=0.5, min_users=1, hidden=8, epochs=2)
    one, other = pipeline.train(frame, settings), pipeline.train(training, settings)
    assert one.catalogue.to_json() == other.catalogue.to_json()
    assert one.ranker.to_json() == other.ranker.to_json()
    assert all(np.array_equal(one.weights[name], other.weights[name]) for name in one.weights)


@pytest.mark.parametrize("users", [1, 3])
def test_a_tiny_table_of_bare_ids_trains(tiny, users):
    bare = tiny.filter(pl.col("user") <= f"person-{users}").with_columns(
        pl.when(False).then(pl.col("lat", "lon", "name", "category")).name.keep()
    )
    model = pipeline.train(bare, TINY)
    assert len(model.catalogue) == bare["place"].n_unique()
    assert evaluate(model, held_out_people(bare, model.catalogue, 1))["product"]["top10"] > 0.2


def test_single_check_ins_are_refused(tiny):
    with pytest.raises(InputError, match="two check-ins"):
        pipeline.train(tiny.unique("user", maintain_order=True), TINY)


def test_too_much_measured_error_is_refused(tiny, monkeypatch):
    monkeypatch.setattr("hushmove_server.model.MAX_ERROR", 1e-7)
    with pytest.raises(ModelError, match="measured logit error"):
        pipeline.train(tiny, TINY)
