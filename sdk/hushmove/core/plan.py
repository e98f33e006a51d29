"""The public facts about a model: its sizes and certified bounds, and the widths that follow from them."""

import hashlib
import json
from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, Self

from hushmove.core import tables
from hushmove.core.layers import Layer, Linear, Table
from hushmove.core.window import BLOCK, SLOTS, TIME_SLOTS
from hushmove.errors import ModelError

PROTOCOL_VERSION = 1

# Bits after the point.
WEIGHT_SCALE = 12
EMBEDDING_SCALE = 11
STATE_SCALE = 13

SCORE_BOUND = 4
"""Attention scores are scaled to lie within this, so that their softmax needs no maximum."""

LIMITS = {
    "places": (2, 100_000),
    "place_width": (1, 1024),
    "time_width": (1, 1024),
    "hidden": (1, 512),
    "history": (1, 512),
    "gate_period": (32, 1024),
    "candidate_period": (16, 1024),
    "logit_bound": (16, 512),
}
_POWERS_OF_TWO = ("gate_period", "candidate_period", "logit_bound")


class Shape(StrEnum):
    """A step adds one visit to kept state; a full request sends the whole window."""

    STEP = "step"
    FULL = "full"

    @property
    def grid(self) -> tuple[int, int]:
        """How many GRU steps the request takes, and how many blocks run side by side."""
        return (1, 1) if self is Shape.STEP else (BLOCK, SLOTS // BLOCK)


def log2(power_of_two: int) -> int:
    return power_of_two.bit_length() - 1


def score_shift(history: int) -> int:
    """Scores are dot products of `history` terms, divided by 2 to this power."""
    return (history - 1).bit_length() - log2(SCORE_BOUND)


@dataclass(frozen=True)
class Plan:
    """All that the device and the dealer learn of a model. Bounds are rounded up to powers of two."""

    places: int
    place_width: int
    time_width: int
    hidden: int
    history: int
    gate_period: int
    candidate_period: int
    logit_bound: int

    def __post_init__(self) -> None:
        for name, (least, most) in LIMITS.items():
            value = getattr(self, name)
            if type(value) is not int:
                raise ModelError(f"The model's {name} is not a whole number.")
            if not least <= value <= most:
                raise ModelError(f"The model's {name} is {value}; it must be from {least} to {most:,}.")
            if name in _POWERS_OF_TWO and value.bit_count() != 1:
                raise ModelError(f"The model's {name} must be a power of two.")
        if self.history > self.hidden:
            raise ModelError("The model's history size must not exceed its hidden size.")

    def to_json(self) -> dict[str, int]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Any) -> Self:
        if not isinstance(data, dict) or data.keys() != LIMITS.keys():
            raise ModelError("The model's plan is damaged, or is from another release of Hushmove.")
        return cls(**data)

    @cached_property
    def digest(self) -> bytes:
        """Equal on two machines only if they will compute alike."""
        text = json.dumps([PROTOCOL_VERSION, self.to_json()], sort_keys=True, separators=(",", ":"))
        return hashlib.sha256(b"hushmove plan" + tables.digest() + text.encode()).digest()

    @property
    def message_limit(self) -> int:
        """No message of either shape is longer."""
        per_visit = self.places // 8 + 16 * (self.place_width + self.time_width + self.hidden + 1)
        return SLOTS * per_visit + 3 * self.places

    @cached_property
    def gate_whole(self) -> int:
        """Bits before the point in a gate's input: a period, and a spare bit to open the recalled state."""
        return max(log2(self.gate_period), log2(self.candidate_period) + 1)

    @cached_property
    def logit_whole(self) -> int:
        return log2(self.logit_bound) + 1

    @cached_property
    def state_whole(self) -> int:
        """Bits before the point in whatever enters a layer, whose weights use up WEIGHT_SCALE of them."""
        return WEIGHT_SCALE + max(self.gate_whole, self.logit_whole)

    @cached_property
    def layers(self) -> dict[str, Layer]:
        inputs = self.place_width + self.time_width
        from_embedding = EMBEDDING_SCALE + WEIGHT_SCALE + self.gate_whole
        from_state = STATE_SCALE + WEIGHT_SCALE + self.gate_whole
        to_logits = STATE_SCALE + WEIGHT_SCALE + self.logit_whole
        layers = [
            Table("place", self.places, SLOTS, width=self.place_width),
            Table("time", TIME_SLOTS, SLOTS, width=self.time_width),
            Linear("history.ih", 3 * self.history, SLOTS, inputs, from_embedding),
            Linear("current.ih", 3 * self.hidden, BLOCK, inputs, from_embedding),
            Linear("history.hh", 3 * self.history, SLOTS, self.history, from_state),
            Linear("current.hh", 3 * self.hidden, BLOCK, self.hidden, from_state),
            Linear("output", self.places, 1, self.hidden + self.history, to_logits),
        ]
        return {layer.name: layer for layer in layers}

    def uses(self, layer: Layer, shape: Shape) -> int:
        """How many inputs go through `layer` in one request."""
        return layer.full_uses if shape is Shape.FULL else 1
