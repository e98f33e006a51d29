"""Everything that the app does with the SDK. All of it may block, so it runs on one worker thread."""

import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import datetime
from urllib.parse import urlsplit

from hushmove import (
    CallCancelledError,
    Catalogue,
    Client,
    Fix,
    HushmoveError,
    Prediction,
    StateError,
    Status,
    Visit,
    VisitFinder,
)
from hushmove_app.host import Host
from hushmove_app.places import Places, matches
from hushmove_app.storage import Profile, Settings, Storage, read_profile
from hushmove_app.wording import moment

COVER_MINUTES = 30
RECENT = 100


@dataclass(frozen=True, repr=False)
class Snapshot:
    """What the pages show. The default stands for a device that is not open."""

    places: Places = field(default_factory=lambda: Places(Catalogue()))
    recent: Sequence[Visit] = ()
    status: Status | None = None
    server: str = ""
    demo: bool = False
    collect: bool = False
    cover: bool = False


class Device:
    def __init__(self, host: Host) -> None:
        self._start_demo = host.demo
        self._storage = Storage(host.folder)
        self._settings = Settings()
        self._demo: ExitStack | None = None
        self._client: Client | None = None
        self._finder: VisitFinder | None = None
        self._finder_catalogue = Catalogue()

    @property
    def client(self) -> Client:
        if self._client is None:
            raise StateError("The app could not start. Enrol in Settings, or close it and try again.")
        return self._client

    def open(self) -> None:
        if self._start_demo is None:
            self._settings = self._storage.load()
            self._reopen()
            return
        self._demo = ExitStack()
        demo = self._demo.enter_context(self._start_demo())
        self._apply(Settings(read_profile(demo.profile)))
        if not self.client.status().visits:
            self.client.add(*demo.visits)
        self.refill()

    def close(self) -> None:
        try:
            self._close_client()
        finally:
            if self._demo:
                self._demo.close()
            self._demo = None

    def cancel(self) -> None:
        """The one method that is called from another thread."""
        if client := self._client:
            client.cancel()

    def snapshot(self) -> Snapshot:
        if self._client is None:
            return Snapshot(demo=self._demo is not None)
        settings = self._settings
        return Snapshot(
            self.places(),
            self.client.visits(RECENT),
            self.client.status(),
            server_name(settings.profile) if settings.profile else "",
            self._demo is not None,
            settings.collect,
            settings.cover,
        )

    def places(self) -> Places:
        return Places(self.client.places, self.client.personal_places())

    def places_to_match(self) -> Places:
        """Stays matched before the catalogue has come would all be stored as personal places."""
        if self._settings.profile and not self.client.places:
            self.client.fetch_places()
        return self.places()

    def enrol(self, profile: Profile) -> None:
        # Tried aside, so that a bad profile disturbs neither the demo nor the present enrolment.
        with tempfile.TemporaryDirectory() as scratch:
            Client(profile, scratch).close()
        if self._demo:
            self._settings = self._storage.load()
            self.close()
        if profile != self._settings.profile or self._client is None:
            self._apply(replace(self._settings, profile=profile))
        try:
            if not self.client.places:
                self.refill()
        except HushmoveError as error:
            raise HushmoveError(f"The profile is saved, but does not work yet. {error}") from None

    def predict(self, top: int, new: bool) -> Prediction | None:
        """None if it was cancelled."""
        try:
            return self.client.predict(top, new)
        except CallCancelledError:
            return None

    def leave(self) -> None:
        self._apply(replace(self._settings, profile=None, cover=False))

    def set_cover(self, cover: bool) -> None:
        self._apply(replace(self._settings, cover=cover))

    def set_collect(self, collect: bool) -> None:
        self._save(replace(self._settings, collect=collect))
        self._finder = None

    def refill(self) -> None:
        self.client.refill()

    def feed(self, fix: Fix) -> bool:
        """Whether the fix completed a new visit."""
        catalogue = self.client.places
        if self._finder is None or catalogue is not self._finder_catalogue:
            latest = next(iter(self.client.visits(1)), None)
            self._finder = VisitFinder(catalogue, self.client.personal_places(), after=latest)
            self._finder_catalogue = catalogue
        visit = self._finder.feed(fix)
        return visit is not None and self.client.add(visit) > 0

    def add(self, visits: Sequence[Visit]) -> int:
        added = self.client.add(*visits)
        self._finder = None  # It does not know the personal places that these bring.
        return added

    def replay(self, visits: Sequence[Visit]) -> int:
        """In the demo, a history takes the resident's place: mixed, they would predict nobody."""
        if self._demo:
            self.forget()
        return self.add(visits)

    def remove(self, visit: Visit) -> None:
        self.client.remove(visit)

    def forget(self) -> None:
        self._finder = None
        self.client.forget()
        # A real history may have been replayed in the demo.
        if self._demo is None and self._storage.demo_state_dir.exists():
            shutil.rmtree(self._storage.demo_state_dir)

    def history(self, text: str, limit: int) -> list[Visit]:
        """The latest visits whose place or date holds the words of `text`, newest first."""
        if not text.strip():
            return self.client.visits(limit)[::-1]
        places, now = self.places(), datetime.now().astimezone()
        found = [
            visit
            for visit in self.client.visits()
            if matches(f"{places.name(visit.place)} {moment(visit.time, now)}", text)
        ]
        return found[::-1][:limit]

    def _apply(self, settings: Settings) -> None:
        self._save(settings)
        self._reopen()

    def _save(self, settings: Settings) -> None:
        if self._demo is None:
            self._storage.save(settings)
        self._settings = settings

    def _reopen(self) -> None:
        self._close_client()
        state_dir = self._storage.demo_state_dir if self._demo else self._storage.state_dir
        cover = COVER_MINUTES * 60 if self._settings.cover else None
        self._client = Client(self._settings.profile, state_dir, cover=cover)

    def _close_client(self) -> None:
        client, self._client, self._finder = self._client, None, None
        if client:
            client.close()


def server_name(profile: Profile) -> str:
    return urlsplit(profile["server"]).hostname or ""
