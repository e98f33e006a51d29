"""The state that the pages show, and the things that the user can do to it. Nothing here blocks."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

from kivy.clock import mainthread
from kivy.event import EventDispatcher
from kivy.properties import BooleanProperty, ListProperty, ObjectProperty

from hushmove import Fix, Prediction, Visit
from hushmove_app.device import Device, Snapshot
from hushmove_app.host import Host, Replay
from hushmove_app.location import Location
from hushmove_app.places import Places
from hushmove_app.storage import read_profile
from hushmove_app.wording import count
from hushmove_app.worker import Worker

T = TypeVar("T")
GUESSES = 5
ASKING = "Asking…"


def ignore(outcome: object) -> None: ...


class Session(EventDispatcher):
    __events__ = ("on_notice", "on_alert")

    snapshot = ObjectProperty(Snapshot(), rebind=True)
    tasks = ListProperty()
    """What is under way, in words, oldest first."""
    somewhere_new = BooleanProperty(False)
    answer = ObjectProperty(None, allownone=True, force_dispatch=True)
    """The guesses on show. A change to the visits withdraws them."""
    last_prediction = ObjectProperty(None, allownone=True, force_dispatch=True)

    def __init__(self, host: Host) -> None:
        super().__init__()
        self.host = host
        self._device = Device(host)
        self._device_worker, self._search_worker, self._file_worker = Worker(), Worker(), Worker()
        self._location: Location | None = None
        self._closed = False

    def on_notice(self, text: str) -> None: ...

    def on_alert(self, title: str, text: str) -> None: ...

    def start(self) -> None:
        def opened(_: None) -> None:
            self._follow(self.snapshot.collect)
            if self.host.profile_file:
                self.enrol(self.host.profile_file, then=replay)
            else:
                replay()

        def replay() -> None:
            if self.host.history_file:
                self.replay(self.host.history_file)

        task = "Starting the simulated city…" if self.host.demo else "Opening…"
        self._do(task, "Could not start", self._device.open, opened)

    def pause(self) -> None:
        if self._location:
            self._location.stop()

    def resume(self) -> None:
        if self._location:
            self._location.start()
        self.refresh()

    def close(self) -> None:
        """Waits until visits are stored and the demo's daemons are gone."""
        if not self._closed:
            self._closed = True
            self.pause()
            self._device_worker.submit(self._device.close, ignore, ignore)
            self._device_worker.stop()
            # Repeated, since a job still in the queue may start a call of its own.
            while not self._device_worker.ended(within=0.05):
                self._device.cancel()

    def refresh(self) -> None:
        self._device_worker.submit(self._device.snapshot, self._show, ignore)

    def ask(self) -> None:
        def answered(prediction: Prediction | None) -> None:
            if prediction:
                self.answer = self.last_prediction = prediction

        predict = partial(self._device.predict, GUESSES, self.somewhere_new)
        self._do(ASKING, "Could not ask", predict, answered)

    def cancel(self) -> None:
        self._device.cancel()

    def toggle_somewhere_new(self) -> None:
        self.somewhere_new = not self.somewhere_new
        if self.answer:
            self.answer = None
            self.ask()

    def search(self, text: str, limit: int, found: Callable[[list[str]], None]) -> None:
        places = self.snapshot.places
        self._search_worker.submit(lambda: places.search(text, limit), found, ignore)

    def history(self, text: str, limit: int, found: Callable[[list[Visit]], None]) -> None:
        self._device_worker.submit(lambda: self._device.history(text, limit), found, lambda _: found([]))

    def check_in(self, place_id: str) -> None:
        def add() -> None:
            self._device.add([Visit(place_id, now, place.lat, place.lon)])

        now, place = datetime.now().astimezone(), self.snapshot.places.get(place_id)
        self._change("Checking in…", "Could not check in", add, "Checked in")

    def remove(self, visit: Visit) -> None:
        self._change("Deleting…", "Could not delete", lambda: self._device.remove(visit), "Visit deleted")

    def forget(self) -> None:
        def forgotten(_: None) -> None:
            self.last_prediction = None
            self._changed("Everything is forgotten")

        self._do("Forgetting…", "Could not forget", self._device.forget, forgotten)

    def replay(self, path: Path) -> None:
        def read(places: Places) -> None:
            def job() -> Replay:
                assert self.host.read_history
                return self.host.read_history(path, places.catalogue, list(places.personal.values()))

            self._submit(self._file_worker, "Reading the file…", failure, job, add)

        def add(replay: Replay) -> None:
            def added(new: int) -> None:
                known = len(replay.visits) - new
                summary = f"Added {count(new, 'visit')}" + (f"; {known:,} already here" if known else "")
                self._changed(summary)
                if replay.remark:
                    self.dispatch("on_alert", summary, replay.remark)

            self._do("Adding visits…", failure, lambda: self._device.replay(replay.visits), added)

        failure = "Could not replay the file"
        self._do("Getting the map…", failure, self._device.places_to_match, read)

    def enrol(self, source: Path | str, then: Callable[[], None] = lambda: None) -> None:
        def enrolled(_: None) -> None:
            self._changed("Enrolled")
            then()

        self.answer = self.last_prediction = None
        self._do(
            "Enrolling…",
            "Could not finish enrolling",
            lambda: self._device.enrol(read_profile(source)),
            enrolled,
        )

    def leave(self) -> None:
        self._change("Removing…", "Could not remove the profile", self._device.leave, "Profile removed")

    def refill(self) -> None:
        def refilled(_: None) -> None:
            self.dispatch("on_notice", "Tickets and map are up to date")

        self._do("Getting tickets…", "Could not get tickets", self._device.refill, refilled)

    def set_cover(self, cover: bool) -> None:
        self._do("Saving…", "Could not save", lambda: self._device.set_cover(cover), ignore)

    def set_collect(self, collect: bool) -> None:
        self._follow(collect)
        self._do("Saving…", "Could not save", lambda: self._device.set_collect(collect), ignore)

    def _follow(self, collect: bool) -> None:
        self.pause()
        self._location = None
        if collect and self.host.location:
            self._location = self.host.location(self._located, mainthread(self._refused))
            self._location.start()

    def _located(self, fix: Fix) -> None:
        def fed(arrived: bool) -> None:
            if arrived:
                self.answer = None
                self.refresh()

        def failed(reason: str) -> None:
            self.dispatch("on_alert", "Could not record a visit", reason)

        self._device_worker.submit(lambda: self._device.feed(fix), fed, failed)

    def _refused(self, reason: str) -> None:
        if self._location:
            self.set_collect(False)
            self.dispatch("on_alert", "No location", reason)

    def _change(self, task: str, failure: str, job: Callable[[], None], notice: str) -> None:
        self._do(task, failure, job, lambda _: self._changed(notice))

    def _changed(self, notice: str) -> None:
        self.answer = None
        self.dispatch("on_notice", notice)

    def _do(self, task: str, failure: str, job: Callable[[], T], done: Callable[[T], None]) -> None:
        """Runs a job on the device. Even one that fails may have changed what there is to show."""

        def job_then_show() -> T:
            try:
                return job()
            finally:
                mainthread(self._show)(self._device.snapshot())

        self._submit(self._device_worker, task, failure, job_then_show, done)

    def _submit(
        self, worker: Worker, task: str, failure: str, job: Callable[[], T], done: Callable[[T], None]
    ) -> None:
        def succeeded(result: T) -> None:
            self.tasks.remove(task)
            done(result)

        def failed(reason: str) -> None:
            self.tasks.remove(task)
            self.dispatch("on_alert", failure, reason)

        self.tasks.append(task)
        worker.submit(job, succeeded, failed)

    def _show(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
