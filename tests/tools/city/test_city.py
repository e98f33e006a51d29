import subprocess
import sys

from hushmove_server.model import Model
from hushmove_server.training.evaluation import evaluate, held_out_people
from hushmove_tools.city import MODEL, population, resident
from hushmove_tools.city.town import Town
from tests.support.checkins import town_frame


def test_the_shipped_model_is_small_and_of_this_town():
    assert MODEL.stat().st_size < 1_000_000
    assert set(Model.load(MODEL).catalogue) <= {venue.place for venue in Town().venues}


def test_the_shipped_model_fits_the_rankers_features(tmp_path):
    """If this fails after a change to the features, run `python -m hushmove_tools.city`."""
    model = Model.load(MODEL)
    report = evaluate(model, held_out_people(town_frame(tmp_path, 50, 28), model.catalogue, model.holdout))
    assert report["product"]["top1"] > max(0.4, report["device_only"]["top1"])
    assert report["calibration_error"]["product"] < 0.05


def test_the_resident_is_always_the_same_and_sleeps_at_a_personal_place():
    visits, catalogue = resident(), Model.load(MODEL).catalogue
    assert visits == resident()
    assert {visit.place for visit in visits if catalogue.get(visit.place) is None} == {"Home"}


def test_everyone_moves_forward_in_time():
    for _, visits in [("resident", resident()), *population(30)]:
        assert [visit.time for visit in visits] == sorted({visit.time for visit in visits})


def test_the_town_needs_no_training_library():
    code = "import sys, hushmove_tools.city as c; c.resident(); print({'torch', 'polars'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
