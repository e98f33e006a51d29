"""The model bundle: all that a device gets of a model. Its parts stay compressed until each is asked for."""

import json
import struct
import zlib
from dataclasses import dataclass
from typing import Any, Self

from hushmove.errors import ModelError, ProtocolError

VERSION = 1
BUNDLE_LIMIT = 16 << 20
PART_LIMIT = 48 << 20  # once inflated

_HEAD = struct.Struct(">B32s32sIII")


@dataclass(frozen=True, repr=False)
class Part:
    name: str
    compressed: bytes

    @classmethod
    def pack(cls, name: str, value: Any) -> Self:
        text = json.dumps(value, separators=(",", ":"), allow_nan=False).encode()
        if len(text) > PART_LIMIT:
            raise ModelError(
                f"The model's {name} is over {PART_LIMIT >> 20} MiB, too much to send to devices."
            )
        return cls(name, zlib.compress(text))

    def load(self) -> Any:
        """The JSON value, parsed anew on each call."""
        inflater = zlib.decompressobj()
        try:
            text = inflater.decompress(self.compressed, PART_LIMIT)
            if inflater.eof and not inflater.unused_data:
                return json.loads(text)
        except (zlib.error, ValueError, RecursionError):
            pass
        raise ProtocolError(f"The {self.name} in the model bundle is damaged or over {PART_LIMIT >> 20} MiB.")


@dataclass(frozen=True, repr=False)
class Bundle:
    model_digest: bytes  # of W2
    weight_seed: bytes  # of W1; the dealer must never see it
    plan: Part
    catalogue: Part
    ranker: Part

    @classmethod
    def pack(cls, model_digest: bytes, weight_seed: bytes, *, plan: Any, catalogue: Any, ranker: Any) -> Self:
        parts = Part.pack("plan", plan), Part.pack("catalogue", catalogue), Part.pack("ranker", ranker)
        if _HEAD.size + sum(len(part.compressed) for part in parts) > BUNDLE_LIMIT:
            raise ModelError(
                f"The model's bundle is over {BUNDLE_LIMIT >> 20} MiB, too much to send to devices."
            )
        return cls(model_digest, weight_seed, *parts)

    def to_bytes(self) -> bytes:
        parts = [part.compressed for part in (self.plan, self.catalogue, self.ranker)]
        return b"".join([_HEAD.pack(VERSION, self.model_digest, self.weight_seed, *map(len, parts)), *parts])

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        if data and data[0] != VERSION:
            raise ProtocolError(
                f"The model bundle has version {data[0]}, and this Hushmove reads {VERSION}. Upgrade it."
            )
        if not _HEAD.size <= len(data) <= BUNDLE_LIMIT:
            raise ProtocolError(f"The model bundle is cut short or over {BUNDLE_LIMIT >> 20} MiB.")
        _, model_digest, weight_seed, *lengths = _HEAD.unpack_from(data)
        if _HEAD.size + sum(lengths) != len(data):
            raise ProtocolError("The model bundle has the wrong length.")
        parts, start = [], _HEAD.size
        for name, length in zip(("plan", "catalogue", "ranker"), lengths, strict=True):
            parts.append(Part(name, data[start : start + length]))
            start += length
        return cls(model_digest, weight_seed, *parts)
