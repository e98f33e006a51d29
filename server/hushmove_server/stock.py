"""Tapes that the dealer pushed ahead of their tickets."""

from collections import OrderedDict
from collections.abc import Callable

from hushmove.wire import Ticket


class Stock:
    """In memory and bounded: the oldest tapes make way, and are asked for again if they are needed."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._tapes: OrderedDict[Ticket, bytes] = OrderedDict()
        self.size = 0

    def __len__(self) -> int:
        return len(self._tapes)

    def __contains__(self, ticket: Ticket) -> bool:
        return ticket in self._tapes

    def put(self, ticket: Ticket, tape: bytes) -> None:
        if len(tape) <= self._capacity and ticket not in self._tapes:
            self._tapes[ticket] = tape
            self.size += len(tape)
            while self.size > self._capacity:
                self.take(next(iter(self._tapes)))

    def take(self, ticket: Ticket) -> bytes | None:
        tape = self._tapes.pop(ticket, None)
        self.size -= len(tape or b"")
        return tape

    def keep_only(self, is_usable: Callable[[Ticket], bool]) -> None:
        for ticket in [ticket for ticket in self._tapes if not is_usable(ticket)]:
            self.take(ticket)
