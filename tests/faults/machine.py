"""What the parties run on: disks that fill, clocks that jump, and folders that are copied as they lie."""

import resource
import shutil
from contextlib import contextmanager

from tests.support.parties import Clock


class Disk:
    """While a party acts, the kernel refuses its writes past `room` bytes of a file, even halfway through."""

    _in_use = None

    def __init__(self):
        self.room = None

    def fill(self, room):
        self.room = room
        _limit_to(Disk._in_use)

    @contextmanager
    def in_use(self):
        outer, Disk._in_use = Disk._in_use, self
        _limit_to(self)
        try:
            yield
        finally:
            Disk._in_use = outer
            _limit_to(outer)


def _limit_to(disk):
    _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(
        resource.RLIMIT_FSIZE, (most if disk is None or disk.room is None else disk.room, most)
    )


class DeviceTime:
    """Stands in for the `time` module in the SDK, so that waiting is free."""

    def __init__(self):
        self.time = Clock()
        self._elapsed = 0.0

    def monotonic(self):
        return self._elapsed

    def sleep(self, seconds):
        self._elapsed += seconds + 1e-6


def copy_files(source, target, pattern="*"):
    """Replaces the files of `target` that match with those of `source`."""
    target.mkdir(exist_ok=True)
    for path in target.glob(pattern):
        path.unlink()
    for path in source.glob(pattern):
        shutil.copy2(path, target)
    return target
