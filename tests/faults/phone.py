"""A real Client on a real state folder, and what its owner knows it should hold."""

from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from hushmove import Client, StateError, UnavailableError, Visit
from hushmove.wire import Profile
from tests.faults.machine import Disk, copy_files
from tests.faults.witness import LOST_VISIT, STUCK, check_answer, require
from tests.support.tiny import PLACES

_PLACE_IDS = [*map(str, range(PLACES)), "home", "work"]


class Killed(BaseException):
    """Unwinds the client's call. Whatever it writes on the way out is thrown away."""


@dataclass(frozen=True)
class Backup:
    folder: Path
    visits: list[Visit]


class Phone:
    def __init__(self, world, backup=None):
        self._world, self._folder, self.disk = world, world.new_folder(), Disk()
        self._profile = Profile("wss://server", "wss://dealer", "k" * 16, world.service.token).to_json()
        self.visits, self.incarnation = [], object()
        if backup:
            copy_files(backup.folder, self._folder)
            self.visits = list(backup.visits)
        self._client = Client(self._profile, self._folder)
        world.phones.append(self)

    def move(self, count=1):
        """Visits follow the device's clock, so after it is set back they arrive out of order."""
        chance, clock, visits = self._world.chance, self._world.time.time, []
        for _ in range(count):
            self._world.pass_time(chance.uniform(60, 600 if count > 1 else 7200))
            time = datetime.fromtimestamp(clock(), UTC)
            visits.append(Visit(chance.choice(_PLACE_IDS), time))
        with self._calling():
            self._client.add(*visits)
            self.visits = sorted([*self.visits, *visits], key=lambda visit: visit.time)

    def remove_a_visit(self):
        if len(self.visits) > 1:
            self._client.remove(self.visits.pop(self._world.chance.randrange(len(self.visits))))

    def refill(self):
        with self._calling(), suppress(UnavailableError):
            self._client.refill()

    def predict(self):
        """The answer may come from the device, but one from the network must be right."""
        with self._calling():
            prediction = self._client.predict()
            self._world.tally.answers[prediction.source] += 1
            if prediction.source != "device":
                model = self._world.model_with(self._client.places)
                check_answer(model, self.visits, self._world.ranked_logits)
            return prediction
        return None

    def recover(self):
        """Once the faults are mended, the first call must work."""
        require(self._client.visits() == self.visits, LOST_VISIT)
        prediction = self.predict()
        require(prediction.source != "device", STUCK, prediction.fallback_reason)

    def back_up(self):
        return Backup(copy_files(self._folder, self._world.new_folder()), list(self.visits))

    def restore(self, backup, pattern="*"):
        self._restart(lambda: copy_files(backup.folder, self._folder, pattern))
        self.incarnation = object()
        if Path("visits.sqlite3").match(pattern):
            self.visits = list(backup.visits)

    def kill(self):
        with Disk().in_use():
            raise Killed(self.back_up())

    def restart(self):
        self._restart(lambda: None)

    def close(self):
        self._client.close()

    def _restart(self, while_stopped):
        self.close()
        while_stopped()
        self._client = Client(self._profile, self._folder)

    @contextmanager
    def _calling(self):
        outer, self._world.caller = self._world.caller, self
        try:
            with self.disk.in_use():
                yield
        except Killed as killed:
            as_it_lay = killed.args[0].folder
            self._restart(lambda: copy_files(as_it_lay, self._folder))
        except StateError:
            if self.disk.room is None:
                raise
            self._world.tally.events["write refused on a full disk"] += 1
        finally:
            self._world.caller = outer
