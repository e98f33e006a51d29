"""A listening socket that bounds the connections which have yet to say what they want."""

import socket
from contextlib import suppress
from typing import Any

from websockets.asyncio.server import ServerConnection

from hushmove_daemon.config import Address

ROOM = 1024


class Lobby(socket.socket):
    """Past `room`, the one that has waited longest is cut, so idle strangers cannot lock devices out."""

    def __init__(self, address: Address, room: int = ROOM) -> None:
        is_ipv6 = ":" in address.host
        family = socket.AF_INET6 if is_ipv6 else socket.AF_INET
        bound = socket.create_server(address, family=family, dualstack_ipv6=is_ipv6)
        # asyncio turns off Nagle's delay only on sockets that name their protocol.
        super().__init__(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, bound.detach())
        self._room = room
        self._waiting: dict[int, socket.socket] = {}

    def accept(self) -> tuple[socket.socket, Any]:
        connection, address = super().accept()
        self._waiting.pop(connection.fileno(), None)  # the number's last holder has closed
        self._waiting[connection.fileno()] = connection
        self.cut_down_to(self._room)
        return connection, address

    def leave(self, connection: ServerConnection) -> None:
        if accepted := connection.transport.get_extra_info("socket"):
            self._waiting.pop(accepted.fileno(), None)

    def cut_down_to(self, count: int) -> None:
        while len(self._waiting) > count:
            with suppress(OSError):
                self._waiting.pop(next(iter(self._waiting))).shutdown(socket.SHUT_RDWR)
