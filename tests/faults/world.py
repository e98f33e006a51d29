"""One run's devices and daemons, and the trap that waits for a chosen message."""

import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from unittest.mock import patch

from hushmove import Catalogue
from hushmove.ranker import Ranker
from hushmove_server.model import Model
from tests.faults.machine import DeviceTime
from tests.faults.service import Service
from tests.faults.stream import Stream
from tests.faults.witness import Witness
from tests.support.tiny import tiny_model

_MEMORY = Path("/dev/shm")
_LONGEST_BACKOFF = 90


def _models():
    first, second = tiny_model(0), tiny_model(1)
    return first, Model(second.weights, Catalogue(second.catalogue[::-1]), second.ranker, 0.0)


MODELS = _models()


@dataclass
class Tally:
    """What really happened, as opposed to what was planned. A message is (connection, name)."""

    messages: Counter = field(default_factory=Counter)
    blows: Counter = field(default_factory=Counter)  # by (message, blow)
    events: Counter = field(default_factory=Counter)
    refusals: Counter = field(default_factory=Counter)
    answers: Counter = field(default_factory=Counter)

    def add(self, other):
        for name, counter in vars(self).items():
            counter.update(getattr(other, name))


class World:
    def __init__(self, seed, tally):
        self.chance, self.tally = random.Random(seed), tally
        self.witness, self.time = Witness(), DeviceTime()
        self.pushes = self.chance.random() < 0.5
        self.phones, self.caller, self.ranked_logits = [], None, None
        self._trap, self._numbers = None, count()

    def __enter__(self):
        with ExitStack() as stack:
            folder = tempfile.TemporaryDirectory(dir=_MEMORY if _MEMORY.is_dir() else None)
            self._folder = Path(stack.enter_context(folder))
            self.service = Service(MODELS[0], self._folder)
            stack.callback(self._close)
            for change in self._patches():
                stack.enter_context(change)
            self._stack = stack.pop_all()
        self.clocks = {
            "device": self.time.time,
            "server": self.service.server_clock,
            "dealer": self.service.dealer_clock,
        }
        return self

    def __exit__(self, *_):
        self._stack.close()

    def new_folder(self):
        return self._folder / str(next(self._numbers))

    def model_with(self, catalogue):
        return next(model for model in MODELS if model.catalogue.ids == catalogue.ids)

    def pass_time(self, seconds):
        for clock in self.clocks.values():
            clock.now += seconds

    def set_trap(self, message, spring):
        self._trap = message, spring

    def carry(self, message):
        self.tally.messages[message] += 1
        if self._trap and self._trap[0] == message:
            (_, spring), self._trap = self._trap, None
            spring()

    def mend(self):
        """Clocks stay wrong: devices must cope with that."""
        self._trap = None
        for party in (*self.phones, *self.service.hosts.values()):
            party.disk.fill(None)
        self.service.revive()
        self.time.sleep(_LONGEST_BACKOFF)

    def _patches(self):
        rank = Ranker.rank

        def watched_rank(ranker, history, catalogue, logits, **options):
            self.ranked_logits = logits
            return rank(ranker, history, catalogue, logits, **options)

        yield patch.object(Ranker, "rank", watched_rank)
        yield patch("hushmove.client.connection.TlsStream", partial(Stream, self))
        yield patch("hushmove.client.backoff.random", self.chance)
        for module in _CLIENT_MODULES:
            if getattr(module, "time", None) is time:
                yield patch.object(module, "time", self.time)

    def _close(self):
        for party in (*self.phones, self.service):
            party.close()


_CLIENT_MODULES = [module for name, module in sys.modules.items() if name.startswith("hushmove.client.")]
