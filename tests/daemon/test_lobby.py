import socket
from contextlib import ExitStack

from hushmove_daemon.config import Address
from hushmove_daemon.lobby import Lobby


def test_a_full_lobby_cuts_the_connection_that_has_waited_longest():
    with Lobby(Address("127.0.0.1", 0), room=2) as lobby, ExitStack() as sockets:
        callers, accepted = [], []
        for _ in range(3):
            callers.append(sockets.enter_context(socket.create_connection(lobby.getsockname(), timeout=30)))
            accepted.append(sockets.enter_context(lobby.accept()[0]))
        for connection in accepted[1:]:
            connection.send(b"!")
        assert [caller.recv(1) for caller in callers] == [b"", b"!", b"!"]
        assert accepted[1].proto == socket.IPPROTO_TCP
