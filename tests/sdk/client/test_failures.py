"""Peers that misbehave, stall or turn the device away. Each is a TLS server with the right certificate."""

import asyncio
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from hushmove import AsyncClient, CallCancelledError, CertificateError, Client, ProtocolError
from hushmove.wire import MEMO_HEADER, Refusal, RefusedError
from tests.support.devices import profile_of, some_visits


@pytest.fixture
def facing(deployment, tmp_path):
    """Gives the profile of a stand-in server, for a device that has tickets and a visit."""
    with Client(deployment.profile, tmp_path) as client:
        client.refill()
        client.add(*some_visits(1))

    def add_memo(connection, request, response):
        response.headers[MEMO_HEADER] = "bWVtbw=="

    def start(handler=None, answer=None, newest_tls=ssl.TLSVersion.TLSv1_3):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.maximum_version = newest_tls
        context.load_cert_chain(deployment.server.config.key_folder.identity)

        def handle(connection):
            with suppress(ConnectionClosed):
                connection.recv()
                handler(connection)
                connection.recv()

        server = serve(handle, "127.0.0.1", 0, ssl=context, process_request=answer, process_response=add_memo)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        servers.callback(server.shutdown)
        return profile_of(deployment, server=f"wss://127.0.0.1:{server.socket.getsockname()[1]}")

    with ExitStack() as servers:
        yield start


def responding(status, headers, log=None):
    def answer(connection, request):
        if log is not None:
            log.append(request.headers["Hushmove-Ticket"])
        response = connection.respond(status, "")
        response.headers.update(headers)
        return response

    return answer


@pytest.mark.parametrize(
    ("handler", "cause"),
    [
        (lambda connection: connection.send(b"short"), "truncated"),
        (lambda connection: connection.send(bytes(100_000)), "oversized"),
        (lambda connection: connection.send(bytes(2_000_000)), "oversized"),
        (lambda connection: connection.send("text"), "sent text"),
        (lambda connection: connection.close(), "before its last message"),
        (lambda connection: connection.close(1002), "rejected a message"),
        (lambda connection: connection.socket.sendall(b"\xff" * 20), "websocket protocol"),
    ],
)
def test_a_server_that_breaks_the_protocol_is_an_error(facing, tmp_path, handler, cause):
    with Client(facing(handler), tmp_path) as client, pytest.raises(ProtocolError, match=cause):
        client.predict()


@pytest.mark.parametrize("status", [200, 302, 404])
def test_another_kind_of_server_is_an_error_and_redirects_are_not_followed(facing, tmp_path, status):
    profile = facing(answer=responding(status, {"Location": "/elsewhere"}))
    with Client(profile, tmp_path) as client, pytest.raises(ProtocolError, match=f"HTTP {status}"):
        client.predict()


def test_tls_1_2_is_refused(facing, tmp_path):
    profile = facing(newest_tls=ssl.TLSVersion.TLSv1_2)
    with Client(profile, tmp_path) as client, pytest.raises(ProtocolError, match=r"TLS 1\.3"):
        client.predict()


@pytest.mark.parametrize(("peer", "other"), [("server", "dealer"), ("dealer", "server")])
@pytest.mark.parametrize("trusts", ["the other party", "public CAs"])
def test_a_wrong_certificate_is_an_error(deployment, tmp_path, peer, other, trusts):
    profile = profile_of(deployment)
    profile[f"{peer}_ca"] = profile[f"{other}_ca"] if trusts == "the other party" else None
    with Client(profile, tmp_path) as client:
        client.add(*some_visits(1))
        with pytest.raises(CertificateError, match=f"{peer}'s certificate did not verify"):
            client.predict()


@pytest.mark.parametrize(
    "handler", [lambda connection: connection.close(1013), lambda c: c.socket.shutdown(socket.SHUT_RDWR)]
)
def test_a_lost_connection_falls_back_and_burns_its_ticket(facing, tmp_path, handler):
    with Client(facing(handler), tmp_path) as client:
        assert (client.predict().source, client.status().full_tickets) == ("device", 3)


@pytest.mark.parametrize("refusal", [Refusal.SPENT, Refusal.EXPIRED, Refusal.FORGED])
def test_a_ticket_is_never_offered_twice_and_retries_end(facing, tmp_path, refusal):
    offered = []
    with Client(
        facing(answer=responding(refusal.status, RefusedError(refusal).headers, offered)), tmp_path
    ) as c:
        assert c.predict().fallback_reason == refusal.message
    assert 1 < len(offered) == len(set(offered)) <= 4


def test_a_busy_server_is_left_alone_for_as_long_as_it_asks(facing, tmp_path):
    offered = []
    profile = facing(answer=responding(503, RefusedError(Refusal.BUSY, 600).headers, offered))
    with Client(profile, tmp_path) as client:
        assert {client.predict().fallback_reason for _ in range(3)} == {Refusal.BUSY.message}
        assert (len(offered), client.status().full_tickets) == (1, 3)


def test_a_silent_server_times_out(facing, tmp_path):
    with Client(facing(lambda connection: None), tmp_path, timeout=0.3) as client:
        assert "timed out" in client.predict().fallback_reason


@pytest.mark.parametrize("end", [Client.cancel, Client.close])
def test_another_thread_can_add_during_a_call_and_end_it(facing, tmp_path, end):
    waiting = threading.Event()
    with (
        Client(facing(lambda _: waiting.set()), tmp_path, timeout=600) as client,
        ThreadPoolExecutor() as pool,
    ):
        call = pool.submit(client.predict)
        assert waiting.wait(60)
        assert client.add(*some_visits(2)) == 1
        end(client)
        with pytest.raises(CallCancelledError):
            call.result(60)


def test_cancelling_a_task_ends_its_request_and_no_other(facing, tmp_path):
    asked = threading.Semaphore(0)

    async def cancel_twice():
        async with AsyncClient(facing(lambda _: asked.release()), tmp_path, timeout=600) as client:
            for _ in range(2):  # the second can start only if the first has let go
                task = asyncio.create_task(client.predict())
                assert await asyncio.to_thread(asked.acquire, timeout=60)
                task.cancel()
                with pytest.raises(asyncio.CancelledError):
                    await task
            return await client.status()

    assert asyncio.run(cancel_twice()).full_tickets == 2


def test_cover_reports_a_broken_protocol_at_the_next_prediction(facing, tmp_path):
    def keep_asking(client):
        while client.predict().source == "device":
            time.sleep(0.02)

    profile = facing(lambda connection: connection.send(b"short"))
    with Client(profile, tmp_path, cover=600) as client, pytest.raises(ProtocolError, match="truncated"):
        keep_asking(client)
