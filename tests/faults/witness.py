"""The rules that no fault may break. The witness sees every byte sent, and knows every device seed."""

from functools import cache

import numpy as np

from hushmove_server.model import MAX_ERROR
from hushmove_server.training.network import PlaintextNetwork

TWO_INPUTS = "A ticket masked two inputs"
PRESENTED_TWICE = "A device that was never copied presented a ticket twice"
WRONG_ANSWER = "An answer was wrong"
LOST_VISIT = "The stored visits changed"
STUCK = "The next prediction failed"


class BrokenRuleError(AssertionError):
    pass


def require(condition, rule, detail=""):
    if not condition:
        raise BrokenRuleError(f"{rule}. {detail}".strip())


class Witness:
    def __init__(self):
        self._seeds, self._users, self._presented = {}, {}, set()

    def issued(self, batch):
        self._seeds |= {seeded.ticket.id: seeded.seed for seeded in batch}

    def presented(self, ticket, phone):
        """The server would refuse it, but the device is the first of the two guards."""
        require((ticket.id, phone.incarnation) not in self._presented, PRESENTED_TWICE)
        self._presented.add((ticket.id, phone.incarnation))

    def masked(self, ticket, connection):
        """By seed rather than by id, since the masks come from the seed."""
        require(self._users.setdefault(self._seeds[ticket.id], connection) is connection, TWO_INPUTS)


def check_answer(model, visits, logits):
    rows = [model.catalogue.row(visit.place) for visit in visits]
    slots = [visit.time.hour + 24 * (visit.time.weekday() >= 5) for visit in visits]
    error = np.abs(logits - _plaintext(model).logits(rows, slots, len(visits) - 1)[0]).max()
    require(error <= MAX_ERROR, WRONG_ANSWER, f"A logit is off by {error:.3g}.")


@cache
def _plaintext(model):
    return PlaintextNetwork(model.weights)
