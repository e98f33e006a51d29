"""Recorded requests, and what each party could work out from its side of one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hushmove.core.ring import Ring
from hushmove.core.simulation import Simulation, Transcript
from hushmove.core.window import TIME_SLOTS, UNKNOWN
from hushmove_server.model import Model
from hushmove_tools.audit.recorder import Field, Recorder, View


class History(NamedTuple):
    rows: Ring
    slots: Ring


class Subject:
    """The model under audit. Every request on it takes fresh seeds from the operating system."""

    def __init__(self, model: Model) -> None:
        self.model, self.plan = model, model.plan
        self.generator = np.random.default_rng()  # for visits and quiz questions, never for masks
        self._simulation = Simulation(model.plan, model.layers)
        self._device_half = {
            name: layer.subtract(model.layers.matrices[name], self._simulation.half.matrices[name])
            for name, layer in self.plan.layers.items()
        }

    def wanderer(self, visits: int) -> History:
        """Places and time slots drawn uniformly."""
        return History(*(self.generator.integers(n, size=visits) for n in (self.plan.places, TIME_SLOTS)))

    def homebody(self, visits: int, row: int = UNKNOWN) -> History:
        """One place, always at the same hour."""
        return History(np.full(visits, row), np.zeros(visits, np.int64))

    def full(self, history: History) -> "Request":
        return self._record(lambda: self._simulation.full(*history))

    def step(self, earlier: "Request", row: int, slot: int) -> "Request":
        return self._record(lambda: self._simulation.step(earlier.transcript, row, slot))

    def full_then_step(self, history: History) -> tuple["Request", "Request"]:
        """The last visit goes by a step, on the state that the others left."""
        full = self.full(History(history.rows[:-1], history.slots[:-1]))
        return full, self.step(full, history.rows[-1], history.slots[-1])

    def less_device_half(self, name: str, outputs: Ring, inputs: Ring) -> Ring:
        """`outputs` minus W1 times `inputs`. The server made W1, so it can compute this too."""
        layer = self.plan.layers[name]
        return np.asarray(layer.subtract(outputs, layer.apply([self._device_half[name]], inputs)))

    def _record(self, run: Callable[[], Transcript]) -> "Request":
        recorder = Recorder()
        with recorder.listening():
            return Request(self, run(), recorder.device, recorder.server)


@dataclass(frozen=True, repr=False)
class Request:
    subject: Subject
    transcript: Transcript
    device: View
    server: View

    def wire(self) -> Iterator[Field]:
        """Every message whole, and then cut into its fields, whose bytes line up element by element."""
        for number, message in enumerate(self.transcript.messages, 1):
            yield Field.of_bytes(f"message {number}", message)
        for sender, view in (("device", self.device), ("server", self.server)):
            for (mask, _), mine, _ in view.openings:
                yield Field(f"the {sender}'s part of {mask.name}", mine, mask.bits)
        for use in self.device.layer_uses:
            yield Field(f"the masked input to {use.name}", use.masked, self._input_bits(use.name))

    @cached_property
    def rebuilt_by_server(self) -> list[Field]:
        fields = [*_from_openings(self.server)]
        fields += [part._replace(name=f"the tape's {part.name}") for part in self.server.dealt]
        for name, inputs, masked, outputs in self.server.layer_uses:
            layer = self.subject.plan.layers[name]
            joined = layer.add(inputs, masked)
            # W2 (x - r) + (W2 r - a): only the blind `a` stands between the server and W2 x.
            blinded = self.subject.less_device_half(name, outputs, joined)
            fields += [
                Field(f"the input to {name}, with the server's share added", joined, self._input_bits(name)),
                Field(f"the output of {name}", outputs, layer.bits),
                Field(f"the output of {name} under W2", blinded, layer.bits),
            ]
        return fields

    def rebuilt_by_device(self) -> Iterator[Field]:
        return _from_openings(self.device)

    def masks(self) -> Iterator[Field]:
        """Everything drawn to hide something. A layer's masks are worked back from what was really sent."""
        for owner, view in (("device", self.device), ("server", self.server)):
            for (mask, _), _, _ in view.openings:
                yield mask._replace(name=f"the {owner}'s mask for {mask.name}")
        for mask in (*self.device.bit_masks, *self.device.dealt):
            yield mask._replace(name=f"the mask for {mask.name}")
        for name, inputs, masked, outputs in self.device.layer_uses:
            layer = self.subject.plan.layers[name]
            input_mask = layer.subtract(inputs, masked)
            yield Field(f"the input mask for {name}", input_mask, self._input_bits(name))
            blind = self.subject.less_device_half(name, outputs, input_mask)
            yield Field(f"the blind for {name}", blind, layer.bits)

    def _input_bits(self, layer: str) -> int:
        return self.subject.plan.layers[layer].input[1]


def _from_openings(view: View) -> Iterator[Field]:
    """Each opened value: alone, without the party's own mask, and with each share dealt for it."""
    for ((name, mask, bits), join), mine, theirs in view.openings:
        opened = join(mine, theirs)
        yield Field(f"{name}, opened", opened, bits)
        yield Field(
            f"{name}, less its own mask", opened - mask if join is np.add else join(opened, mask), bits
        )
        for part in view.dealt:
            if name in part.name and part.values.size <= opened.size:
                head, shared_bits = opened.flat[: part.values.size], min(bits, part.bits)
                yield Field(f"{name} plus {part.name}", head + part.values, shared_bits)
                yield Field(f"{name} minus {part.name}", head - part.values, shared_bits)
