"""The dealer and the server as the simulation runs them: their own decisions and stores, with no sockets."""

from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from hushmove.core import serve
from hushmove.wire import Refusal, RefusedError, pack_batch
from hushmove_daemon.database import StoreError
from hushmove_server.stock import Stock
from tests.faults.machine import Disk
from tests.support.parties import Parties

ROLES = ("server", "dealer")


@dataclass
class Host:
    """`life` changes whenever the daemon dies, which ends its connections."""

    folder: Path
    disk: Disk = field(default_factory=Disk)
    is_up: bool = True
    life: int = 0

    @contextmanager
    def working(self):
        if not self.is_up:
            raise RefusedError(Refusal.BUSY)
        try:
            with self.disk.in_use():
                yield
        except StoreError:
            raise RefusedError(Refusal.BUSY) from None


class Service(Parties):
    """`carry(name)` is called for each message between the two, and raises ConnectionError to lose it."""

    def __init__(self, model, folder):
        self.server, self.dealer = (Host(folder / role) for role in ROLES)
        self.hosts = {"server": self.server, "dealer": self.dealer}
        for host in self.hosts.values():
            host.folder.mkdir()
        self.stock = Stock(1 << 30)
        super().__init__(model, *(host.folder / "store.sqlite" for host in self.hosts.values()))

    def kill(self, role):
        host = self.hosts[role]
        host.is_up, host.life = False, host.life + 1
        getattr(self, f"{role}_database").close()
        if role == "server":
            self.stock = Stock(1 << 30)

    def revive(self):
        for role, host in self.hosts.items():
            if not host.is_up:
                with Disk().in_use():
                    getattr(self, f"start_{role}")()
                host.is_up = True
        self.keep_house()

    def keep_house(self):
        with suppress(RefusedError), self.dealer.working(), self.server.working():
            self.link()
            self.admission.prune()
            with self.dealer.working():
                self.issuer.erase_expired_keys()

    def batch(self, token, order):
        with self.dealer.working():
            batch = self.issuer.issue(token, order)
        return batch, pack_batch(batch)

    def push(self, ticket, carry):
        with suppress(RefusedError, ConnectionError):
            self.stock.put(ticket, self._tape_over_link(ticket, carry, "push"))

    def begin(self, ticket, memo, carry):
        """The server's side of the exchange, and the next memo."""
        with self.server.working():
            checked = self._admit(ticket, memo)
        try:
            tape = self.stock.take(ticket) or self._fetch(ticket, carry)
        except ConnectionError:
            raise RefusedError(Refusal.BUSY) from None
        model = checked.model
        return serve(model.plan, model.weights, ticket.shape, tape, checked.earlier_key), checked.memo(tape)

    def _admit(self, ticket, memo):
        try:
            return self.admit(ticket, memo)
        except RefusedError as error:
            if error.refusal is Refusal.OLD_EPOCH:
                self.link()
            raise

    def _fetch(self, ticket, carry):
        carry("miss")
        return self._tape_over_link(ticket, carry, "tape")

    def _tape_over_link(self, ticket, carry, name):
        lives = self.server.life, self.dealer.life
        with self.dealer.working():
            tape = self.tape(ticket)
        carry(name)
        if lives != (self.server.life, self.dealer.life) or not self.server.is_up:
            raise ConnectionResetError
        return tape
