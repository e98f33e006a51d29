import json
import socket
import time
from contextlib import contextmanager

import pytest

from hushmove_tools.bench.relay import HOST, Count, Link, Relay


@contextmanager
def connected(relay, **options):
    """Yields the dialling and the answering end of one connection through the relay."""
    with socket.create_server((HOST, 0)) as listener:
        port = relay.forward(listener.getsockname()[1], **options)
        with socket.create_connection((HOST, port)) as caller, listener.accept()[0] as called:
            yield caller, called


def carry(source, target, data):
    source.sendall(data)
    assert target.recv(len(data), socket.MSG_WAITALL) == data


@pytest.mark.parametrize("link", [Link(), Link(0.002, 50e6)])
def test_alternating_traffic_counts_each_change_of_direction(link):
    with Relay(link) as relay:
        with connected(relay) as (device, server):
            for _ in range(3):
                carry(device, server, b"header")
                carry(device, server, bytes(range(256)) * 100)
                carry(server, device, b"reply")
        assert relay.settle() == Count(up=3 * 25_606, down=15, flights=6)
        relay.reset()
        assert relay.count() == Count(0, 0, 0)


def test_messages_that_cross_are_one_flight():
    with Relay(Link(delay=0.3)) as relay, connected(relay) as ends:
        for _ in range(2):
            for end in ends:
                end.sendall(b"x")
            assert [end.recv(1) for end in ends] == [b"x", b"x"]
        assert relay.count() == Count(2, 2, flights=2)


def test_a_chain_runs_across_connections_dialled_from_either_side():
    with Relay() as relay, connected(relay) as outward, connected(relay, to_device=True) as inward:
        carry(*outward, b"ask")
        carry(*inward, b"answer")
        assert relay.count() == Count(up=3, down=6, flights=2)


def test_nothing_arrives_before_the_link_allows():
    link = Link(delay=0.02, bits_per_second=8e6)
    start = time.perf_counter()
    with Relay(link) as relay, connected(relay) as (device, server):
        carry(device, server, bytes(50_000))
        assert time.perf_counter() - start >= 3 * link.delay + 8 * 50_000 / link.bits_per_second


def test_bytes_on_their_way_outlive_their_sender():
    with Relay(Link(delay=0.02)) as relay, connected(relay) as (device, server):
        device.sendall(b"last words")
        device.close()
        assert server.recv(100, socket.MSG_WAITALL) == b"last words"


def test_cut_ends_both_sides_and_settle_waits_for_that():
    with Relay() as relay, connected(relay) as (device, server):
        carry(device, server, b"x")
        with pytest.raises(TimeoutError, match="still open"):
            relay.settle(timeout=0.01)
        relay.cut()
        assert (device.recv(1), server.recv(1)) == (b"", b"")
        assert relay.settle().flights == 1


def test_a_target_that_is_down_closes_the_caller():
    with socket.socket() as unheard, Relay() as relay:
        unheard.bind((HOST, 0))
        with socket.create_connection((HOST, relay.forward(unheard.getsockname()[1]))) as caller:
            assert caller.recv(1) == b""


def test_route_changes_only_the_port_of_the_chosen_daemon(tmp_path):
    with socket.create_server((HOST, 0)) as dealer, Relay() as relay:
        url = f"wss://localhost:{dealer.getsockname()[1]}/v1"
        profile = {"server": "wss://example.invalid:1", "dealer": url, "token": "t"}
        (tmp_path / "device.json").write_text(json.dumps(profile))
        routed = relay.route(tmp_path / "device.json", "dealer")
        port = int(routed["dealer"].removeprefix("wss://localhost:").removesuffix("/v1"))
        assert routed | {"dealer": url} == profile
        with socket.create_connection((HOST, port)) as caller, dealer.accept()[0] as called:
            carry(caller, called, b"hello")
        assert relay.settle().up == 5
        with pytest.raises(ValueError, match="only ports of"):
            relay.route(profile)
