"""The parts of the app that need no window."""

import ast
import configparser
import importlib
import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import hushmove
import hushmove_app
from hushmove import Catalogue, InputError, Place, StateError, Visit
from hushmove_app import wording
from hushmove_app.device import Device
from hushmove_app.host import Host
from hushmove_app.location import DENIED
from hushmove_app.map.viewport import Viewport, project, round_length, spread
from hushmove_app.places import Places
from hushmove_app.storage import Settings, Storage, read_profile
from hushmove_app.worker import explain
from hushmove_tools.commands.app import up_to
from tests.app.town import START, VISITS

APP = Path(hushmove_app.__file__).parent


def imports():
    """Each module that the app imports, and the names that it takes from it."""
    for file in [*APP.rglob("*.py"), APP.parent / "main.py"]:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                yield node.module, {alias.name for alias in node.names}
            elif isinstance(node, ast.Import):
                yield from ((alias.name, {"*"}) for alias in node.names)
    for file in APP.rglob("*.kv"):
        lines = file.read_text(encoding="utf-8").splitlines()
        yield from ((line.split()[-1], {"*"}) for line in lines if line.startswith("#:import"))


def test_the_app_uses_only_the_public_names_of_the_sdk():
    ours = [(module, names) for module, names in imports() if module.startswith("hushmove")]
    outside = [(module, names) for module, names in ours if not module.startswith("hushmove_app")]
    assert {module for module, _ in outside} == {"hushmove"}
    assert set().union(*(names for _, names in outside)) <= set(hushmove.__all__)


def test_the_phone_build_lists_every_library_and_takes_no_backup():
    spec = configparser.ConfigParser()
    spec.read(APP.parent / "buildozer.spec")
    listed = {name for section in ("app", "app@ios") for name in spec[section]["requirements"].split(",")}
    libraries = {module.split(".")[0] for module, _ in imports()} - sys.stdlib_module_names
    assert libraries - listed == {"hushmove", "hushmove_app", "jnius"}
    assert {"pyjnius", "websockets"} <= listed
    assert not spec["app"].getboolean("android.allow_backup")


def test_with_no_display_the_command_refuses_in_one_line(tmp_path):
    if sys.platform != "linux":
        pytest.skip("only Linux runs without a display")
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    command = [sys.executable, "-m", "hushmove_tools", "app", "--state-dir", tmp_path]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert result.stderr.splitlines() == [
        "hushmove app: No window could be opened. The app needs a display with OpenGL 2."
    ]


def test_ios_passes_on_valid_fixes_and_a_refusal(monkeypatch):
    callbacks, fixes, refusals = {}, [], []
    monkeypatch.setitem(
        sys.modules, "plyer", SimpleNamespace(gps=SimpleNamespace(configure=callbacks.update))
    )
    importlib.import_module("hushmove_app.location.ios").IosLocation(fixes.append, refusals.append)
    for accuracy in (-1.0, 5.0):
        callbacks["on_location"](lat=1.0, lon=2.0, speed=0, bearing=0, altitude=0, accuracy=accuracy)
    callbacks["on_status"]("provider-disabled", "standard-ios-provider: notDetermined")
    callbacks["on_status"]("provider-enabled", "standard-ios-provider: restricted")
    assert [(fix.lat, fix.lon, fix.accuracy) for fix in fixes] == [(1, 2, 5)]
    assert refusals == [DENIED]


@pytest.mark.parametrize(
    ("content", "cause"), [('{"version": 2}', "newer"), ("[", "damaged"), ("[]", "damaged")]
)
def test_unusable_settings_are_refused_and_left_alone(tmp_path, content, cause):
    (tmp_path / "settings.json").write_text(content)
    with pytest.raises(StateError, match=cause):
        Storage(tmp_path).load()
    assert (tmp_path / "settings.json").read_text() == content


def test_settings_survive_and_do_not_print_the_profile(tmp_path):
    settings = Settings({"token": "secret"}, collect=True)
    Storage(tmp_path).save(settings)
    assert Storage(tmp_path).load() == settings
    assert "secret" not in repr(settings)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_profile_is_read_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "device.json").write_text(json.dumps({"a": 1}, indent=2), encoding, newline="\r\n")
    assert read_profile(tmp_path / "device.json") == {"a": 1}


@pytest.mark.parametrize("text", ["", "[1]", '{"token": "secret', "[" * 100_000], ids=len)
def test_other_pasted_text_is_refused_without_quoting_it(text):
    with pytest.raises(InputError, match=r"^The copied text is not a profile\. Use the whole"):
        read_profile(text)


def test_forgetting_reaches_a_history_replayed_in_the_demo(tmp_path):
    with hushmove.Client(None, Storage(tmp_path).demo_state_dir) as demo:
        demo.add(*VISITS)
    device = Device(Host(tmp_path))
    device.open()
    device.forget()
    device.close()
    assert not Storage(tmp_path).demo_state_dir.exists()


def test_an_unexpected_error_does_not_quote_its_message(caplog):
    assert explain(KeyError("Harbour Clinic")) == "Something unexpected went wrong (KeyError)."
    assert "KeyError" in caplog.text
    assert "Harbour" not in caplog.text


def test_every_place_has_a_name_that_fits_a_row():
    catalogue = Catalogue([Place("1", "Old\nMill\0", 10.0, 20.0), Place("2"), Place("3", "x" * 10**6)])
    places = Places(
        catalogue, [Place("personal-0a", lat=10.002, lon=20.0), Place("Home", lat=10.0, lon=20.0)]
    )
    assert [places.name(id_) for id_ in ("1", "2", "personal-0a", "Home")] == [
        "Old Mill",
        "2",
        "Near Old Mill",
        "Home",
    ]
    assert len(places.name("3")) == 200
    assert places.search("mill", 5) == ["personal-0a", "1"]


def test_amounts_round_into_the_right_unit():
    assert [wording.size(amount) for amount in (999, 36_100, 999_600)] == ["999 B", "36 KB", "1.0 MB"]
    assert [wording.duration(seconds) for seconds in (0.023, 0.9999)] == ["23 ms", "1.0 s"]
    assert [wording.percent(share) for share in (0.0001, 0.043, 0.0999, 1)] == [
        "<0.1%",
        "4.3%",
        "10%",
        "100%",
    ]


def test_a_visit_is_dated_on_its_own_clock():
    late_that_evening = datetime(2025, 6, 3, 2, tzinfo=UTC)
    assert wording.moment(START, late_that_evening) == "Today, 08:00"
    assert wording.moment(START, late_that_evening + timedelta(days=2)) == "Mon 2 Jun 2025, 08:00"


def test_the_demo_history_keeps_its_weekdays_and_runs_until_now():
    visits = [Visit("1", START + timedelta(hours=6 * number)) for number in range(80)]
    now = datetime(2031, 3, 5, 15, tzinfo=UTC)
    moved = up_to(now, visits)
    assert timedelta(0) <= now - moved[-1].time < timedelta(hours=6)
    assert f"{moved[0].time:%a %H:%M}" == "Mon 08:00"


@pytest.mark.parametrize("lon", [[-74.01, -73.99], [179.99, -179.99]])
def test_the_map_frames_a_town_even_on_the_date_line(lon):
    viewport, points = Viewport(), project([60, 60], lon)
    viewport.fit(points, (300, 300), least_metres=100)
    assert viewport.pixels(points) == pytest.approx(np.array([[-150, 0], [150, 0]]), abs=1e-3)
    assert 300 * viewport.metres_per_pixel == pytest.approx(1113, abs=1)
    viewport.zoom(3, about=(150, 0))
    assert viewport.pixels(points)[:, 0] == pytest.approx([-750, 150])


def test_guesses_at_one_spot_do_not_cover_each_other_or_the_user():
    marks = np.vstack([np.zeros(2), spread(np.zeros((5, 2)), np.zeros((1, 2)), gap=20)])
    gaps = np.linalg.norm(marks[:, None] - marks, axis=2)[np.triu_indices(6, 1)]
    assert gaps.min() >= 20
    assert [round_length(metres) for metres in (0.3, 19, 499, 500)] == [1, 10, 200, 500]
