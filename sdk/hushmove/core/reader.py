"""Reads fields of known length from bytes that another party wrote."""

from hushmove.core.ring import Dims, Ring, byte_count, unpack
from hushmove.errors import ProtocolError


class Reader:
    def __init__(self, data: bytes | memoryview, what: str) -> None:
        self._rest, self._what = memoryview(data), what

    def take(self, size: int) -> memoryview:
        if size > len(self._rest):
            raise ProtocolError(f"{self._what} is truncated: it is shorter than the model's plan requires.")
        field, self._rest = self._rest[:size], self._rest[size:]
        return field

    def read(self, dims: Dims, bits: int) -> Ring:
        return unpack(self.take(byte_count(dims, bits)), dims, bits)

    def rest(self) -> bytes:
        return bytes(self.take(len(self._rest)))

    def finish(self) -> None:
        if self._rest:
            raise ProtocolError(f"{self._what} is oversized: it is longer than the model's plan allows.")
