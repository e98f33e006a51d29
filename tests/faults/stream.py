"""Takes the place of the SDK's TLS socket: websocket bytes go straight to a daemon in memory."""

from collections import deque
from itertools import count

from websockets import Request, ServerProtocol

from hushmove import Traffic, wire
from hushmove.wire.endpoints import encode, read_bearer, read_ticket


class CutError(ConnectionError):
    """The link goes, and the message on it."""


class Stream:
    """The host in the profile's URL is the daemon's role."""

    traffic = Traffic(0, 0, 0, 0.0)

    def __init__(self, world, host, _port, _ca, deadline):
        self._world, self._service, self._deadline = world, world.service, deadline
        self._host = self._service.hosts[host]
        if not self._host.is_up:
            raise ConnectionRefusedError
        self._life, self._daemon = self._host.life, ServerProtocol()
        self._outbox, self._flights, self._to_push = deque(), count(1), {}

    def handshake(self):
        pass

    def write(self, data):
        self._daemon.receive_data(data)
        try:
            for event in self._daemon.events_received():
                if isinstance(event, Request):
                    self._upgrade(event)
                else:
                    self._flight(event.data)
        except CutError:
            pass  # the device finds out when it reads

    def read(self):
        chance = self._world.chance
        if not self._outbox:
            if chance.random() < 0.5:  # silence, rather than a close
                self._world.time.sleep(self._deadline.left())
                self._deadline.left()
            return b""
        name, data = self._outbox.popleft()
        try:
            self._carry(name)
        except CutError:
            self._outbox.clear()
            return data[: chance.randrange(len(data))]
        return data

    def close(self):
        for ticket in self._to_push.values():
            self._service.push(ticket, self._carry_between_daemons)

    def _carry(self, name):
        self._carry_between_daemons(name)
        if self._host.life != self._life:
            raise ConnectionResetError

    def _carry_between_daemons(self, name):
        self._world.carry((self._kind, name))

    def _upgrade(self, request):
        path, _, query = request.path.partition("?")
        self._kind = {wire.MODEL_PATH: "model", wire.TICKETS_PATH: "tickets"}.get(path)
        if path == wire.PREDICT_PATH:
            self._ticket = read_ticket(request.headers)
            self._kind = self._ticket.shape.value
            self._world.witness.presented(self._ticket, self._world.caller)
        self._carry("upgrade")
        response = self._daemon.accept(request)
        try:
            message = self._admit(request.headers, query, response)
        except wire.RefusedError as error:
            self._world.tally.refusals[error.refusal.code] += 1
            response, message = self._daemon.reject(error.refusal.status, ""), None
            response.headers.update(error.headers)
        self._daemon.send_response(response)
        self._queue("response")
        if message:
            self._daemon.send_binary(message)
            self._queue("contents")

    def _admit(self, headers, query, response):
        if self._kind == "model":
            return self._service.served.bundle
        if self._kind == "tickets":
            batch, message = self._service.batch(read_bearer(headers), wire.Order.from_query(query))
            self._world.witness.issued(batch)
            if self._world.pushes:  # the first of each shape, which the device will spend next
                self._to_push = {seeded.ticket.shape: seeded.ticket for seeded in reversed(batch)}
            return message
        memo = wire.read_memo(headers) if wire.MEMO_HEADER in headers else None
        self._exchange, memo = self._service.begin(self._ticket, memo, self._carry_between_daemons)
        response.headers[wire.MEMO_HEADER] = encode(memo)
        return None

    def _flight(self, message):
        self._world.witness.masked(self._ticket, self)  # even if it never arrives
        self._carry(f"flight {next(self._flights)}")
        self._daemon.send_binary(self._exchange.reply(message))
        self._queue(f"flight {next(self._flights)}")

    def _queue(self, name):
        self._outbox.append((name, b"".join(self._daemon.data_to_send())))
