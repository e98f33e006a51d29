"""The dealer's side of its links: takes each replica's offer, answers misses, and pushes tapes."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress

from websockets.asyncio.server import ServerConnection

from hushmove import ProtocolError
from hushmove.core import Shape
from hushmove.wire import Refusal, RefusedError, Ticket
from hushmove_daemon.link import Kind, Link, Offer
from hushmove_daemon.logs import log
from hushmove_daemon.metrics import Metrics
from hushmove_daemon.workers import Workers
from hushmove_dealer.config import DealerConfig
from hushmove_dealer.mixer import Mixer
from hushmove_dealer.offers import Offers, read_half
from hushmove_dealer.recipe import Recipe

_HALF_SECONDS = 600


class Replicas:
    def __init__(
        self,
        config: DealerConfig,
        offers: Offers,
        workers: Workers,
        metrics: Metrics,
        signer: bytes,
        recipe: Callable[[Ticket], Awaitable[Recipe]],
    ) -> None:
        self._config = config
        self._offers = offers
        self._workers = workers
        self._signer = signer
        self._recipe = recipe
        self._links: set[Link] = set()
        self._taking_offer = asyncio.Lock()
        self._mixer = Mixer(config.push)
        self._misses = self._pushing = 0
        self._wake = asyncio.Event()
        self._at_once = 2 * config.workers or 2
        # A queue for each shape, so that steps never wait behind a crowd of full requests.
        self._turns = {shape: asyncio.Semaphore(self._at_once) for shape in Shape}
        self._seconds = metrics.timer("tape_seconds", "Time to deal a tape", "shape", "reason")
        waiting = metrics.gauge("pushes_waiting", "Tapes yet to be pushed")
        waiting.set_function(lambda: len(self._mixer) + self._pushing)

    async def serve(self, connection: ServerConnection) -> None:
        unsent = {shape: asyncio.Semaphore(self._at_once + 1) for shape in Shape}
        link: Link = Link(
            connection,
            {
                Kind.OFFER: lambda body: self._offer(link, body),
                Kind.TAPE: lambda body: self._miss(unsent, body),
            },
        )
        self._links.add(link)
        try:
            await link.listen()
        except ProtocolError as error:
            log.error("a replica broke the protocol", error=error)
        finally:
            self._links.discard(link)
            self._offers.withdraw(link)
            log.info("a replica left", replicas=len(self._offers.by_replica))

    async def announce(self, signer: bytes) -> None:
        self._signer = signer
        telling = (link.ask(Kind.SIGNER, signer) for link in self._links)
        with suppress(TimeoutError):
            async with asyncio.timeout(self._config.limits.handshake_seconds):
                await asyncio.gather(*telling, return_exceptions=True)

    async def finish(self) -> None:
        """Refuses new misses, and answers those already taken."""
        self._misses += self._config.limits.waiting_tapes
        await asyncio.gather(*(link.finish() for link in self._links))

    def push_later(self, tickets: Sequence[Ticket]) -> None:
        self._mixer.add(tickets, time.monotonic())
        self._wake.set()

    async def push_forever(self) -> None:
        """One tape at a time, and only while no device waits for another."""
        while True:
            delay = None if self._misses else self._mixer.delay(time.monotonic())
            if delay == 0:
                await self._push(self._mixer.take())
                continue
            self._wake.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(delay):
                    await self._wake.wait()

    async def _push(self, ticket: Ticket) -> None:
        """To every replica that could use it, since any of them may get the request."""
        offers = self._offers.by_replica
        links = [link for link in self._links if link in offers and offers[link].covers(ticket)]
        if not links:
            return
        self._pushing = 1
        try:
            body = ticket.to_bytes() + await self._deal(ticket, "push")
            self._mixer.charge(len(body), time.monotonic())
            await asyncio.gather(*(link.tell(Kind.PUSH, body) for link in links))
        except RefusedError:
            pass  # it is served on a miss, or not at all
        except Exception as error:
            log.error("cannot push a tape", error=error)
        finally:
            self._pushing = 0

    async def _offer(self, link: Link, body: bytes) -> bytes:
        offer = Offer.from_bytes(body)
        # One at a time, so that replicas which start together send W2 only once.
        async with self._taking_offer, asyncio.timeout(_HALF_SECONDS):
            halves = []
            for model in self._offers.lacks(offer):
                data = await link.ask(Kind.HALF, model.digest)
                halves.append(await asyncio.to_thread(read_half, model, data))
                await self._workers.share(model.digest, halves[-1])
            self._offers.accept(link, offer, halves)
            self._workers.keep_only(self._offers.halves)
        models = [model.digest.hex()[:16] for model in offer.models]
        log.info(
            "took an offer", models=models, epoch=offer.epoch.hex(), replicas=len(self._offers.by_replica)
        )
        return self._signer

    async def _miss(self, unsent: Mapping[Shape, asyncio.Semaphore], body: bytes) -> bytes:
        ticket = Ticket.from_bytes(body)
        if self._misses >= self._config.limits.waiting_tapes:
            raise RefusedError(Refusal.BUSY)
        self._mixer.discard(ticket)
        self._misses += 1
        asked = time.monotonic()
        try:
            await _hold_until_answered(unsent[ticket.shape])
            async with self._turns[ticket.shape]:
                if time.monotonic() - asked > self._config.limits.handshake_seconds:
                    raise RefusedError(Refusal.BUSY)  # its device has been refused by now
                return await self._deal(ticket, "miss")
        finally:
            self._misses -= 1
            self._wake.set()

    async def _deal(self, ticket: Ticket, reason: str) -> bytes:
        recipe = await self._recipe(ticket)
        with (
            self._workers.least_busy(ticket.shape) as worker,
            self._seconds.labels(ticket.shape, reason).time(),
        ):
            return await worker.call(recipe.tape_in_worker)


async def _hold_until_answered(room: asyncio.Semaphore) -> None:
    """Keeps dealt tapes from piling up in memory behind a replica that reads slowly."""
    await room.acquire()
    task = asyncio.current_task()  # it ends once the link has sent its answer
    assert task is not None
    task.add_done_callback(lambda _: room.release())
