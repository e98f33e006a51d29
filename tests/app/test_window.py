"""The real window, under real taps and keys, against real daemons."""

import json
import re
import stat
import time
from datetime import timedelta

import psutil
import pytest

from hushmove import Client, Visit
from hushmove_app import wording
from hushmove_tools.bench.relay import Link
from tests.app.town import NAMES, START, VISITS, write_track, write_visits

DATA = ("--state-dir", "data")


def guesses(window):
    """The names and percentages on show, best first."""
    items = window.settle()
    shares = [item for item in items if re.fullmatch(r"<?[\d.]+%", item["text"])]
    titles = [item for item in items if item["text"] in NAMES]
    return [(title["text"], share["text"]) for title, share in zip(titles, shares, strict=True)]


def as_shown(prediction):
    return [(NAMES[int(guess.place)], wording.percent(guess.probability)) for guess in prediction.guesses]


def stored(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_a_replayed_history_gives_the_guesses_that_the_sdk_gives(
    launch, profile, relay, deployment, tmp_path
):
    write_track(tmp_path / "week.gpx")
    with Client(deployment.enrol()[0], tmp_path / "other") as other:
        other.add(*VISITS)
        expected = other.predict()

    with launch(*DATA, "--profile", profile) as window:
        window.see("No visits yet")
        relay.settle()
        relay.reset()
        window.tap("<history>")
        window.tap("Replay a file")
        window.tap("week.gpx")
        window.see("15 visits, kept only on this device")
        window.tap("<next>")
        assert relay.count().bytes == 0

        window.tap("Where next?")
        window.see("Private answer")
        shown, traffic = guesses(window), relay.settle()
        assert [name for name, _ in shown] == [name for name, _ in as_shown(expected)]
        shares = [float(share.strip("<%")) / 100 for _, share in shown]
        assert shares == pytest.approx([guess.probability for guess in expected.guesses], abs=0.006)
        assert "[b]x[/b]" in dict(shown)
        assert not any(item["markup"] for item in window.settle())

        with Client(profile, tmp_path / "data/state") as same:
            assert same.visits() == VISITS
            new, status = same.predict(new=True), same.status()
        window.tap("<privacy>")
        texts = window.texts()
        assert "A full private request" in texts
        assert {wording.size(traffic.up), wording.size(traffic.down), str(expected.traffic.round_trips)} <= {
            *texts
        }
        assert {str(status.step_tickets), str(status.full_tickets)} <= {*texts}

        window.key("Escape")
        window.tap("Somewhere new")
        window.see("from memory, nothing sent")
        assert guesses(window) == as_shown(new)
        assert relay.count() == traffic

        window.tap("<check_in>")
        window.type("quay c")
        window.tap("Quay C")
        window.see("Last visit · Today")
        assert not any(text.endswith("%") for text in window.texts())
        window.tap("Where next?")
        window.tap("Private answer")
        window.see("A short private request")


def test_after_a_restart_with_no_network_the_device_answers_alone(launch, profile, relay, tmp_path):
    with launch(*DATA, "--profile", profile, "--replay", write_visits(tmp_path / "visits.csv")) as window:
        window.see("Tin Heron Gym")
        assert window.close() == 0
    relay.settle()
    relay.reset()
    relay.link = Link(delay=600)

    with launch(*DATA, "--watch") as window:
        window.see("Tin Heron Gym")
        window.query("lifecycle", "app_willenterbackground")
        window.query("lifecycle", "app_didenterforeground")
        assert relay.count().bytes == 0

        # The window stays alive while the server says nothing.
        window.tap("Ask")
        window.tap("<settings>", busy=True)
        window.see("Enrolled", busy=True)
        window.tap("<next>", busy=True)
        window.tap("Cancel", busy=True)
        window.see("Last visit")

        relay.__exit__()
        window.tap("Ask")
        window.see("On this device alone")
        with Client(profile, tmp_path / "data/state") as same:
            expected = same.predict()
        assert guesses(window) == as_shown(expected)
        window.tap("On this device alone")
        window.see(expected.fallback_reason)


def test_deleting_and_forgetting_ask_first_and_leave_nothing(launch, tmp_path, capfd):
    clinic = Visit("Harbour-Clinic", START + timedelta(days=9))
    routine = [Visit("Bakery", START - timedelta(days=day)) for day in range(1, 150)]
    file = write_visits(tmp_path / "visits.csv", [*routine, clinic])
    with launch(*DATA, "--no-demo", "--replay", file) as window:
        window.tap("Where next?")
        window.see("On this device alone")
        window.tap("<history>")
        for button in ("<delete>", "Forget everything"):
            window.tap(button)
            window.tap("Cancel")
        window.see("150 visits")
        assert b"Harbour-Clinic" in stored(tmp_path / "data")

        window.tap("<delete>")
        window.tap("Delete")
        window.see("149 visits")
        assert b"Harbour-Clinic" not in stored(tmp_path / "data")
        window.type("bak sat 4 jan")
        window.see("Sat 4 Jan 2025, 08:00")

        window.tap("Forget everything")
        window.tap("Forget")
        window.see("No visits yet.")
        assert b"Bakery" not in stored(tmp_path / "data")
        for tab in ("<check_in>", "<next>"):
            window.tap(tab)
            assert "Bakery" not in window.texts()
    assert "Bakery" not in capfd.readouterr().err


def test_enrolling_from_pasted_text_or_a_file(launch, profile, relay, deployment, tmp_path, capfd):
    pasted, settings = json.loads(profile.read_text()), tmp_path / "data/settings.json"
    (tmp_path / "second.json").write_text(json.dumps(second := relay.route(deployment.enrol()[0])))
    with launch(*DATA, "--no-demo", "--replay", write_visits(tmp_path / "visits.csv")) as window:
        window.tap("<settings>")
        for text, cause in [("hello", "is not a profile"), (json.dumps(pasted | {"token": None}), "`token`")]:
            window.copy(text)
            window.tap("Paste a profile")
            window.see(cause)
            window.tap("OK")
        assert not settings.exists()

        window.copy(profile.read_text())
        window.tap("Paste a profile")
        window.see("which knows 12 places")
        assert pasted["token"] in settings.read_text()
        assert stat.S_IMODE(settings.stat().st_mode) == 0o600

        window.tap("Open a profile file")
        window.type("second.json")
        window.key("Return")
        window.tap("Replace")
        window.see("which knows 12 places")
        assert second["token"] in settings.read_text()

        relay.settle()
        relay.reset()
        window.tap("Hide when I ask")
        window.until(lambda: relay.count().flights > 20, "a request on the schedule")
        window.tap("<privacy>")
        window.see("Requests go on a schedule")

        window.tap("<settings>")
        window.tap("Remove the profile")
        window.tap("Remove")
        window.see("Not enrolled")
        window.tap("<history>")
        window.see("15 visits")
    written = stored(tmp_path / "data").decode("latin-1") + capfd.readouterr().err
    assert pasted["token"] not in written
    assert second["token"] not in written
    assert not (tmp_path / ".kivy").exists()


def test_the_demo_runs_its_own_daemons_and_keeps_apart_from_an_enrolment(launch, profile, tmp_path):
    write_visits(tmp_path / "visits.csv", [Visit("Bakery", START)])
    with launch() as window:
        window.see("a simulated city")
        window.see("Last visit")
        daemons = psutil.Process(window.process.pid).children(recursive=True)
        assert len(daemons) >= 2
        window.tap("Where next?")
        window.see("Private answer")

        framed = window.query("map")
        window.drag("<the map>", 40, 0)
        window.wheel("<the map>", 1)
        moved = window.query("map")
        assert moved["centre"][0] == pytest.approx(
            framed["centre"][0] - 40 / framed["scale"], abs=2 / framed["scale"]
        )
        assert moved["scale"] > framed["scale"]
        window.tap("<centre>")
        assert window.query("map") == framed

        for button in ("<history>", "Replay a file", "visits.csv", "Replace"):
            window.tap(button)
        window.see("Added 1 visit")
        window.tap("OK")
        window.see("1 visit, kept")
        assert window.close() == 0
        assert not any(daemon.is_running() for daemon in daemons)

    with launch() as window:
        window.see("Bakery")
        daemons = psutil.Process(window.process.pid).children(recursive=True)
        window.tap("<settings>")
        window.copy(profile.read_text())
        window.tap("Paste a profile")
        window.see("which knows 12 places")
        assert not any(daemon.is_running() for daemon in daemons)
        window.tap("<next>")
        window.see("No visits yet")
        assert not any("simulated" in text for text in window.texts())


def test_location_needs_permission_and_rests_while_the_app_is_paused(launch):
    def stay(minutes_ago):
        return [(time.time() - 60 * (minutes_ago - minute), 48.2, 16.37) for minute in range(12)]

    with launch(program="android_probe") as window:
        window.tap("<settings>")
        window.tap("Use my location")
        assert window.query("phone") == {"prompts": [["fine", "coarse"]], "providers": []}
        window.query("lifecycle", "app_willenterbackground")
        window.query("permit", False)
        window.query("lifecycle", "app_didenterforeground")
        window.see("may not use your precise location")
        window.tap("OK")
        assert len(window.query("phone")["prompts"]) == 1

        window.tap("Use my location")
        window.query("permit", True)
        window.tap("<next>")
        window.query("fixes", stay(60))
        window.see("48.2000, 16.3700")
        window.query("lifecycle", "app_willenterbackground")
        assert window.query("phone")["providers"] == []
        window.query("lifecycle", "app_didenterforeground")
        assert window.query("phone")["providers"] == ["gps", "network"]

    with launch("granted", program="android_probe") as window:
        window.see("48.2000, 16.3700")
        window.query("fixes", stay(30))
        window.tap("<history>")
        window.see("1 visit, kept")
