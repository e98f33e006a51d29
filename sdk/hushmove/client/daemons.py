"""The three things that a device does with the daemons: fetch the model, take tickets, make a request."""

from dataclasses import replace

from hushmove import wire
from hushmove.client.answer import Answer, Trail
from hushmove.client.backoff import Backoff
from hushmove.client.connection import connect
from hushmove.client.deadline import Deadline
from hushmove.client.public_model import PublicModel
from hushmove.client.results import Traffic
from hushmove.client.wallet import ReadyTicket
from hushmove.core import ask
from hushmove.errors import ProtocolError

_GLIMPSE = 32


class Daemons:
    def __init__(self, profile: wire.Profile) -> None:
        self._profile = profile
        self.server_backoff, self._dealer_backoff = Backoff(), Backoff()

    def bundle(self, deadline: Deadline) -> bytes:
        self.server_backoff.wait(deadline)
        upgrade = wire.model_upgrade(self._profile)
        with (
            self.server_backoff.watching(),
            connect("server", upgrade, wire.BUNDLE_LIMIT, deadline) as server,
        ):
            return server.receive()

    def tickets(self, model: PublicModel, order: wire.Order, deadline: Deadline) -> list[wire.SeededTicket]:
        self._dealer_backoff.wait(deadline)
        upgrade = wire.tickets_upgrade(self._profile, order)
        with (
            self._dealer_backoff.watching(),
            connect("dealer", upgrade, wire.BATCH_LIMIT, deadline) as dealer,
        ):
            batch = wire.unpack_batch(dealer.receive())
        if len(batch) > order.step + order.full or any(s.ticket.model_digest != model.digest for s in batch):
            raise ProtocolError("The dealer sent tickets that were not asked for.")
        if any(seeded.ticket.plan_digest != model.plan.digest for seeded in batch):
            raise ProtocolError("The dealer and this device would compute differently. Upgrade Hushmove.")
        return batch

    def request(
        self, model: PublicModel, ready: ReadyTicket, trail: Trail, earlier: Answer | None, deadline: Deadline
    ) -> tuple[Answer, Traffic]:
        """Nothing masked leaves until the server accepts the upgrade, and with it the ticket."""
        upgrade = wire.predict_upgrade(self._profile, ready.ticket, earlier.memo if earlier else None)
        query, limit = trail.query(earlier), model.plan.message_limit
        # The first message is made before connecting, so that the server cannot time work on the visits.
        exchange = ask(
            model.plan, ready.seed, ready.prepared, query, earlier.outcome.kept if earlier else None
        )
        with self.server_backoff.watching(), connect("server", upgrade, limit, deadline) as server:
            memo = wire.read_memo(server.headers)
            message = exchange.first
            while not exchange.done:
                server.send(message)
                message = exchange.reply(server.receive())
            traffic = replace(server.stream.traffic, glimpse=exchange.first[:_GLIMPSE])
        return Answer(trail.digest, query.held, exchange.result, memo), traffic
