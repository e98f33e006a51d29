"""The dealer's and the server's decisions, wired together in memory on real stores, with clocks to move."""

import secrets
from dataclasses import dataclass

from hushmove.wire import Order
from hushmove_daemon.database import Database
from hushmove_dealer.config import Quota
from hushmove_dealer.devices import Devices
from hushmove_dealer.issuer import Issuer
from hushmove_dealer.offers import Offers, read_half
from hushmove_dealer.salts import EpochSalts
from hushmove_server.admission import Admission
from hushmove_server.served import ServedModel
from hushmove_server.spent import SpentSet

DAY = 86400
TICKET_DAYS = 7


@dataclass
class Clock:
    now: float = 20_000.5 * DAY

    def __call__(self):
        return self.now


class Parties:
    """Each store is a SQLite file's path or a PostgreSQL URL. One device is enrolled, with `token`."""

    def __init__(self, model, server_store, dealer_store, quota=None):
        self.server_store, self.dealer_store, self.quota = server_store, dealer_store, quota or Quota()
        self.server_clock, self.dealer_clock = Clock(), Clock()
        self.server_secret, self.dealer_secret = secrets.token_bytes(32), secrets.token_bytes(32)
        self.served = ServedModel(model, self.server_secret)
        self.start_server()
        self.start_dealer()
        self.link()
        self.token = self.devices.enrol(["phone"])["phone"]

    def start_server(self):
        self.server_database = Database(self.server_store)
        self.spent = SpentSet(self.server_database)
        self.admission = Admission(self.spent, [self.served], self.server_clock)

    def start_dealer(self):
        self.dealer_database = Database(self.dealer_store)
        self.devices, self.salts = Devices(self.dealer_database, self.quota), EpochSalts(self.dealer_database)
        self.offers = Offers()
        self.issuer = Issuer(
            self.dealer_secret, self.devices, self.salts, self.offers, TICKET_DAYS, self.dealer_clock
        )

    def link(self):
        """What the daemons do on connecting, and whenever the server's offer changes."""
        offer = self.admission.offer()
        halves = [
            read_half(model, self.admission.model(model.digest).dealer_half().to_bytes())
            for model in self.offers.lacks(offer)
        ]
        self.offers.accept("replica", offer, halves)
        self.admission.signers["dealer"] = self.issuer.signer

    def issue(self, step=0, full=0, token=None):
        return self.issuer.issue(token or self.token, Order(self.admission.models[0].digest, step, full))

    def ticket(self):
        return self.issue(full=1)[0].ticket

    def admit(self, ticket, memo=None):
        checked = self.admission.check(ticket, memo)
        self.admission.spend(checked)
        return checked

    def tape(self, ticket):
        return self.issuer.recipe(ticket).tape(self.offers.halves[ticket.model_digest])

    def close(self):
        self.server_database.close()
        self.dealer_database.close()
