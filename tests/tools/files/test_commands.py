import json
import subprocess
import sys
from datetime import datetime, timedelta

import pytest

from hushmove import Catalogue, Client, Place, Visit
from hushmove.ranker import Ranker
from hushmove_server.model import Model
from hushmove_server.synthetic import random_weights
from hushmove_tools.cli import main
from hushmove_tools.deployment import Deployment

START = datetime.fromisoformat("2025-03-14T08:00:00+01:00")
HOSTILE = "Bar\x1b[2J\u202e\n"
PLACES = f'place,name,lat,lon\n01,"{HOSTILE}x",48.01,11\n'


def listing(*places):
    rows = (f"{START + timedelta(hours=n)},{place:02}\n" for n, place in enumerate(places))
    return "time,place\n" + "".join(rows)


def fixes(*lats):
    """A stay at each latitude, in Unix time, which is UTC."""
    rows = (f"{START.timestamp() + 900 * n:.0f},{lats[n // 2]},11\n" for n in range(2 * len(lats)))
    return "time,lat,lon\n" + "".join(rows)


def save_model(path, prefix=""):
    places = [Place(f"{prefix}{n:02}", f"{HOSTILE}{n}", 48 + n / 100, 11.0) for n in range(12)]
    Model(random_weights(12, 16), Catalogue(places, "Europe/Berlin"), Ranker.default(), 0.0).save(path)
    return path


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deployment")
    with Deployment(save_model(folder / "model"), folder / "up") as deployment:
        yield deployment


@pytest.fixture
def hushmove(capsys, monkeypatch, tmp_path):
    for variable in ("XDG_DATA_HOME", "LOCALAPPDATA"):
        monkeypatch.setenv(variable, str(tmp_path / "data"))

    def run(*arguments):
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return run


@pytest.fixture
def predict(hushmove, write, deployment):
    def run(content, *options, profile=deployment.profile):
        status, out, err = hushmove("predict", write(content), "--profile", profile, "--json", *options)
        assert status == 0, err
        answer = json.loads(out)
        return answer["source"], {guess["place"]: guess["probability"] for guess in answer["guesses"]}, err

    return run


def test_visits_lists_stays_and_reports_what_it_skipped(hushmove, write):
    command = ("visits", write(fixes(48.01, 50) + "0,1,1\n"), "--places", write(PLACES, "places"))
    status, out, err = hushmove(*command, "--tz", "Europe/Berlin", "--json")
    known, personal = json.loads(out)
    assert (status, known) == (0, {"place": "01", "time": START.isoformat()})
    assert (personal["lat"], personal["lon"]) == (50, 11)
    assert "1 with no time (first at line 6)" in err
    assert "  08:00  Bar\\x1b[2J\\u202e\\nx (01)\n" in hushmove(*command, "--tz", "Europe/Berlin")[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "--tz"),
        (["--tz", "Mars/Olympus"], "no time zone"),
        (["--tz", "UTC", "--radius", "nan"], "radius"),
    ],
)
def test_visits_refuses_in_one_line(hushmove, write, options, cause):
    status, out, err = hushmove("visits", write(fixes(48.01)), "--places", write(PLACES, "places"), *options)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert cause in err


def test_predict_answers_for_the_file_whatever_came_before(predict, tmp_path):
    files = [listing(1, 2, 3), listing(1, 2, 3), listing(1, 2, 3, 1), listing(1, 5, 3, 1), listing(7)]
    answers = [predict(content, "--top", 12) for content in files]
    assert [source for source, _, _ in answers] == ["full", "cache", "step", "full", "full"]
    for index, (content, (_, guesses, _)) in enumerate(zip(files, answers, strict=True)):
        _, fresh, _ = predict(content, "--top", 12, "--state-dir", tmp_path / f"fresh{index}")
        assert guesses == pytest.approx(fresh, abs=0.005)


def test_predict_leaves_an_apps_visits_alone(predict, deployment, tmp_path):
    with Client(deployment.profile, tmp_path / "app") as client:
        client.add(Visit("home", START))
        _, guesses, _ = predict(listing(1, 2), "--state-dir", tmp_path / "app", "--top", 50)
        assert "home" not in guesses
        assert client.visits() == [Visit("home", START)]


def test_predict_matches_fixes_in_the_models_zone(predict, hushmove, write, deployment):
    source, guesses, _ = predict(fixes(48.01, 50, 48.02), "--new", "--top", 50)
    assert (source, sorted(guesses)) == ("full", [f"{n:02}" for n in range(12) if n not in (1, 2)])
    _, out, _ = hushmove("predict", write(fixes(48.01, 50, 48.02)), "--profile", deployment.profile)
    assert "Fri 2025-03-14 at 09:00" in out
    assert "\x1b" not in out


def test_each_enrolment_has_its_own_state_folder(predict, deployment, write, tmp_path):
    other = write(json.dumps(deployment.enrol(1)[0]), "other.json")
    sources = [predict(listing(1), profile=path)[0] for path in (deployment.profile, other) * 2]
    assert sources == ["full", "full", "cache", "cache"]
    assert len(list((tmp_path / "data" / "hushmove" / "devices").iterdir())) == 2


def test_predict_follows_a_new_model_and_outlives_the_server(predict, tmp_path):
    with Deployment(save_model(tmp_path / "old"), tmp_path / "up") as up:
        assert "01" in predict(fixes(48.01, 48.02), "--top", 50, profile=up.profile)[1]
    with Deployment(save_model(tmp_path / "new", "new"), tmp_path / "up") as up:
        _, guesses, _ = predict(fixes(48.01, 48.02, 48.03), "--top", 50, profile=up.profile)
        assert all(place.startswith("new") for place in guesses)
    source, guesses, err = predict(fixes(48.01, 48.02, 48.01, 48.04), profile=up.profile)
    assert (source, "new01" in guesses, "on this device alone" in err) == ("device", True, True)
    source, guesses, err = predict(listing(1, 2, 1), "--state-dir", tmp_path / "empty", profile=up.profile)
    assert (source, set(guesses), "could not be fetched" in err) == ("device", {"01", "02"}, True)


def test_the_base_install_predicts_from_csv_and_names_the_extra_for_json(deployment, write, tmp_path):
    def run(content):
        hidden = "dict.fromkeys(['polars', 'ijson', 'torch', 'cryptography', 'hushmove_server'])"
        program = (
            f"import sys; sys.modules.update({hidden}); from hushmove_tools.cli import main; sys.exit(main())"
        )
        options = ["--profile", deployment.profile, "--state-dir", tmp_path / "state", "--json"]
        command = [sys.executable, "-c", program, "predict", write(content), *options]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    assert json.loads(run(listing(1, 2)).stdout)["source"] == "full"
    assert "`files` extra" in run('{"locations": []}').stderr
