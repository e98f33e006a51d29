"""Getting the network's logits: choosing cache, step or full, and recovering from each refusal."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from hushmove.client.answer import Trail
from hushmove.client.daemons import Daemons
from hushmove.client.deadline import Deadline
from hushmove.client.public_model import PublicModel
from hushmove.client.results import Source, Traffic
from hushmove.client.wallet import ReadyTicket, Wallet
from hushmove.core import Shape, prepare
from hushmove.errors import StateError, UnavailableError
from hushmove.wire import Order, Profile, Refusal, RefusedError, day_of

T = TypeVar("T")
TrailFor = Callable[[PublicModel], Trail]

LEVELS = {Shape.STEP: 16, Shape.FULL: 4}
"""How many tickets a refill leaves on the device."""

_ATTEMPTS = 4


@dataclass(frozen=True, repr=False)
class Reply:
    model: PublicModel
    logits: NDArray[np.float64]
    source: Source
    traffic: Traffic | None = None


class Remote:
    """For one caller at a time. With `full_only`, every call to `ask` is a full request."""

    def __init__(self, profile: Profile, wallet: Wallet, *, full_only: bool) -> None:
        self._daemons, self._wallet, self._full_only = Daemons(profile), wallet, full_only
        self._levels: Mapping[Shape, int] = LEVELS | {Shape.STEP: 0} if full_only else LEVELS
        self.last_request: Traffic | None = None

    def fetch_model(self, deadline: Deadline) -> PublicModel:
        return self._wallet.install(self._daemons.bundle(deadline))

    def refill(self, deadline: Deadline) -> None:
        self._wallet.drop_tickets(expiring_by=day_of(time.time()))
        self._persevere(lambda model, _: self._top_up(model, deadline), deadline)

    def ask(self, trail_for: TrailFor, deadline: Deadline) -> Reply:
        return self._persevere(
            lambda model, may_step: self._ask(model, trail_for, may_step, deadline), deadline
        )

    def cached(self, trail_for: TrailFor) -> Reply | None:
        """The stored answer, if it is for exactly these visits. It sends nothing."""
        model = self._wallet.model()
        answer = model and self._wallet.answer(model)
        if model and answer and answer.trail_digest == trail_for(model).digest:
            return Reply(model, answer.outcome.logits, "cache")
        return None

    def _persevere(self, attempt: Callable[[PublicModel, bool], T], deadline: Deadline) -> T:
        model, may_step = self._wallet.model(), not self._full_only
        for _ in range(_ATTEMPTS):
            try:
                model = model or self.fetch_model(deadline)
                return attempt(model, may_step)
            except RefusedError as error:
                refused = error
            if refused.refusal.voids_tickets:
                self._wallet.drop_tickets()
            elif refused.refusal is Refusal.WRONG_MODEL:
                model = None
            elif refused.refusal is Refusal.STALE_MEMO:
                may_step = False
            elif refused.refusal is not Refusal.BUSY:
                break
        raise refused

    def _ask(self, model: PublicModel, trail_for: TrailFor, may_step: bool, deadline: Deadline) -> Reply:
        erasures = self._wallet.erasures()
        trail, earlier = trail_for(model), self._wallet.answer(model) if may_step else None
        if earlier and earlier.trail_digest == trail.digest:
            return Reply(model, earlier.outcome.logits, "cache")
        self._daemons.server_backoff.wait(deadline)
        ready = self._spend(model, Shape.STEP if earlier and trail.follows(earlier) else Shape.FULL, deadline)
        is_step = ready.ticket.shape is Shape.STEP
        answer, traffic = self._daemons.request(model, ready, trail, earlier if is_step else None, deadline)
        self.last_request = traffic
        with suppress(StateError):  # the answer is good; without its state the next request is a full one
            self._wallet.keep(model, answer, erasures)
        return Reply(model, answer.outcome.logits, "step" if is_step else "full", traffic)

    def _spend(self, model: PublicModel, shape: Shape, deadline: Deadline) -> ReadyTicket:
        """A ticket of that shape, or failing that a full one, which serves for any request."""
        if ready := self._wallet.spend(model, shape):
            return ready
        has_spare = self._wallet.stock()[Shape.FULL] > 0
        try:
            self._top_up(model, deadline.halved() if has_spare else deadline)
        except UnavailableError:
            if not has_spare:
                raise
        if ready := self._wallet.spend(model, shape) or self._wallet.spend(model, Shape.FULL):
            return ready
        raise RefusedError(Refusal.QUOTA)

    def _top_up(self, model: PublicModel, deadline: Deadline) -> None:
        stock = self._wallet.stock()
        step, full = (max(0, self._levels[shape] - stock[shape]) for shape in (Shape.STEP, Shape.FULL))
        if step or full:
            batch = self._daemons.tickets(model, Order(model.digest, step, full), deadline)
            seeds = [(seeded.ticket.shape, seeded.seed) for seeded in batch]
            self._wallet.put(model, batch, prepare(model.plan, model.weight_seed, seeds))
