"""The client that apps call."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import datetime
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hushmove.catalogue import Catalogue
from hushmove.client.answer import Trail
from hushmove.client.arguments import (
    PathLike,
    ProfileLike,
    as_count,
    as_path,
    as_profile,
    as_seconds,
    as_visits,
)
from hushmove.client.cover import LEAD, Cover
from hushmove.client.deadline import Deadline
from hushmove.client.public_model import PublicModel
from hushmove.client.remote import Remote, Reply
from hushmove.client.results import Prediction, Status
from hushmove.client.visit_log import VisitLog, in_order
from hushmove.client.wallet import Wallet
from hushmove.core import Shape
from hushmove.errors import StateError, UnavailableError
from hushmove.history import History
from hushmove.ranker import Ranker
from hushmove.visits import Place, Visit, check_time

_NO_PLACES = Catalogue()
_HistoryFor = Callable[[Catalogue], AbstractContextManager[History]]


class Client:
    """Private next-place prediction for one person. Threads and processes may share a `state_dir`.

    `profile` is the device.json from enrolment, as a path or parsed; with None, the device answers alone.
    `timeout` bounds each call that uses the network. With `cover`, one full request goes out every that
    many seconds, and `predict` itself sends nothing.
    """

    def __init__(
        self, profile: ProfileLike, state_dir: PathLike, *, timeout: float = 30.0, cover: float | None = None
    ) -> None:
        enrolled = None if profile is None else as_profile(profile)
        folder = as_path("state_dir", state_dir)
        period = None if cover is None else as_seconds("cover", cover)
        self._timeout = as_seconds("timeout", timeout)
        self._log = VisitLog(folder)
        self._log.latest(1)  # so that an unusable folder is an error here
        self._wallet = Wallet(folder, f"{enrolled.token} {enrolled.app_key}".encode() if enrolled else b"")
        self._remote = enrolled and Remote(enrolled, self._wallet, full_only=period is not None)
        self._network = threading.Lock()
        self._cancelled = threading.Event()
        self._cover = Cover(period, self._send_cover) if period and enrolled else None
        if self._cover:
            self._cover.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def add(self, *visits: Visit) -> int:
        """Stores visits, in any order, all or none. Returns how many were new."""
        return self._log.add(as_visits(visits))

    def visits(self, limit: int | None = None) -> list[Visit]:
        """The stored visits, or the latest `limit` of them, oldest first."""
        return self._log.latest(None if limit is None else as_count("limit", limit, 0))

    def remove(self, visit: Visit) -> int:
        """Erases one visit, as `forget` does. Returns 1, or 0 if it was not stored."""
        return self._leave_no_trace(self._log.remove(*as_visits([visit])))

    def forget(self, before: datetime | None = None) -> int:
        """Erases all visits, or those before a time, and all that was derived from them. Returns how many."""
        if before is not None:
            check_time(before)
        return self._leave_no_trace(self._log.forget(before))

    def predict(
        self, top: int = 5, new: bool = False, *, visits: Iterable[Visit] | None = None
    ) -> Prediction:
        """The `top` likeliest next places; with `new`, only places not yet visited.

        Given `visits`, it predicts from exactly those, and does not store them. When the server cannot
        help, the device answers alone and says why. A bad certificate or a broken protocol is an error.
        """
        top, history_for = as_count("top", top, 1), self._history_for(visits)
        try:
            reply, reason = self._reply(history_for), None
        except (UnavailableError, StateError) as error:
            reply, reason = None, str(error)
        model = reply.model if reply else self._model_at_hand()
        catalogue, ranker = (model.catalogue, model.ranker) if model else (_NO_PLACES, Ranker.default())
        with history_for(catalogue) as history:
            guesses = ranker.rank(history, catalogue, reply.logits if reply else None, top=top, new=new)
        if reply:
            return Prediction(guesses, reply.source, traffic=reply.traffic)
        return Prediction(guesses, "device", reason)

    def logits(self, *, visits: Iterable[Visit] | None = None) -> NDArray[np.float64]:
        """The network's own score for each of `places`. Raises where `predict` would answer alone."""
        return self._reply(self._history_for(visits)).logits

    def refill(self) -> None:
        """Takes tickets and does their ahead-of-time work now, so that `predict` need not."""
        with self._online() as (remote, deadline):
            remote.refill(deadline)

    @property
    def places(self) -> Catalogue:
        """The stored catalogue. It is empty until the first call that reaches the server."""
        model = self._model_at_hand()
        return model.catalogue if model else _NO_PLACES

    def fetch_places(self) -> Catalogue:
        """The server's current catalogue, which is stored too."""
        with self._online() as (remote, deadline):
            return remote.fetch_model(deadline).catalogue

    def personal_places(self) -> list[Place]:
        """The visited places that the catalogue lacks. They never leave the device."""
        catalogue = self.places
        return [place for place in self._log.places() if catalogue.get(place.id) is None]

    def status(self) -> Status:
        places, stock = len(self.places), self._wallet.stock()
        step, full = (stock[shape] if places else 0 for shape in (Shape.STEP, Shape.FULL))
        return Status(
            self._log.count(), places, step, full, self._remote.last_request if self._remote else None
        )

    def cancel(self) -> None:
        """Ends the network calls that other threads are in, with CallCancelledError."""
        cancelled, self._cancelled = self._cancelled, threading.Event()
        cancelled.set()

    def close(self) -> None:
        self._cancelled.set()
        if self._cover:
            self._cover.stop()
        with self._network:
            self._log.close()
            self._wallet.close()

    def _leave_no_trace(self, erased: int) -> int:
        self._wallet.erase_answer()
        self._log.scrub()
        return erased

    def _model_at_hand(self) -> PublicModel | None:
        with suppress(StateError):  # visits and the device's own answers do not depend on the wallet
            return self._wallet.model()
        return None

    def _history_for(self, visits: Iterable[Visit] | None) -> _HistoryFor:
        if visits is None:
            return self._log.history
        given = in_order(as_visits(visits))
        built = lru_cache(maxsize=2)(lambda catalogue: History(catalogue, given))
        return lambda catalogue: nullcontext(built(catalogue))

    def _reply(self, history_for: _HistoryFor) -> Reply:
        def trail_for(model: PublicModel) -> Trail:
            with history_for(model.catalogue) as history:
                return Trail.of(history)

        with history_for(self.places) as history:
            if not history.count:
                raise UnavailableError("There is no visit to predict from yet.")
        if self._cover and self._remote:
            self._cover.check()
            if reply := self._remote.cached(trail_for):
                return reply
            raise self._cover.excuse()
        with self._online() as (remote, deadline):
            return remote.ask(trail_for, deadline)

    def _send_cover(self, moment: float, stopped: threading.Event) -> None:
        with self._online(Deadline.after(LEAD + self._timeout, stopped)) as (remote, deadline):

            def trail_for(model: PublicModel) -> Trail:
                with self._log.history(model.catalogue) as history:
                    trail = Trail.of(history)
                deadline.sleep_until(moment)
                return trail

            remote.ask(trail_for, deadline)

    @contextmanager
    def _online(self, deadline: Deadline | None = None) -> Iterator[tuple[Remote, Deadline]]:
        if not self._remote:
            raise UnavailableError("This device is not enrolled: the client has no profile.")
        deadline = deadline or Deadline.after(self._timeout, self._cancelled)
        with deadline.holding(self._network):
            yield self._remote, deadline
