"""A replica's links: it dials every dealer, tells each what it accepts, and takes tapes from any."""

import asyncio
import random
import ssl
from contextlib import suppress
from functools import partial

from websockets.asyncio.client import connect

from hushmove import HushmoveError, ProtocolError
from hushmove.wire import Refusal, RefusedError, Ticket
from hushmove.wire.tickets import TICKET_SIZE
from hushmove_daemon.link import LINK_PATH, WEBSOCKET_OPTIONS, Handler, Kind, Link, Offer
from hushmove_daemon.logs import log
from hushmove_server.admission import Admission
from hushmove_server.stock import Stock

_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 1.0


class Dealers:
    def __init__(self, admission: Admission, stock: Stock, offer: Offer) -> None:
        self._admission = admission
        self._stock = stock
        self._offer = offer
        self._agreed: dict[Link, Offer] = {}
        self._change = asyncio.Condition()

    def __len__(self) -> int:
        return len(self._agreed)

    async def announce(self, offer: Offer) -> None:
        if offer != self._offer:
            if offer.epoch != self._offer.epoch:
                log.warning("the spent set has a new epoch; older tickets are void")
            self._offer = offer
            self._stock.keep_only(offer.covers)
            await self._notify()

    async def until_agreed(self, seconds: float) -> None:
        """Waits, for a while, until every linked dealer issues tickets on the latest offer."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds), self._change:
                await self._change.wait_for(lambda: all(old == self._offer for old in self._agreed.values()))

    async def fetch(self, ticket: Ticket, seconds: float) -> bytes:
        """Asks the least busy dealer for a tape, then the others. This tells them the ticket is in use."""
        links = sorted(self._agreed, key=lambda link: (link.open_questions, random.random()))
        refusals = []
        for link in links:
            try:
                async with asyncio.timeout(seconds / len(links)):
                    return await link.ask(Kind.TAPE, ticket.to_bytes())
            except RefusedError as error:
                refusals.append(error.refusal)
            except (TimeoutError, ProtocolError) as error:
                log.warning("a dealer gave no tape", error=error)
        raise RefusedError(next((refusal for refusal in refusals if refusal != Refusal.BUSY), Refusal.BUSY))

    async def keep_linked(self, url: str, tls: ssl.SSLContext) -> None:
        pause, last_failure = _FIRST_PAUSE, ""
        while True:
            try:
                await self._link(url, tls)
            except Exception as error:
                if repr(error) != last_failure:
                    log.warning(
                        "cannot link to a dealer; will keep trying", dealer=url, error=_explained(error)
                    )
                last_failure = repr(error)
            else:
                log.warning("lost the link to a dealer", dealer=url)
                pause, last_failure = _FIRST_PAUSE, ""
            await asyncio.sleep(pause * random.uniform(0.5, 1))
            pause = min(pause * 1.2, _LONGEST_PAUSE)

    async def _link(self, url: str, tls: ssl.SSLContext) -> None:
        handlers: dict[Kind, Handler] = {
            Kind.HALF: self._half,
            Kind.PUSH: self._push,
            Kind.SIGNER: partial(self._signer, url),
        }
        address = url.rstrip("/") + LINK_PATH
        async with connect(
            address, ssl=tls, proxy=None, user_agent_header=None, **WEBSOCKET_OPTIONS
        ) as socket:
            link = Link(socket, handlers)
            tasks = asyncio.create_task(link.listen()), asyncio.create_task(self._keep_agreed(url, link))
            try:
                ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                errors = [error for task in ended if (error := task.exception())]
                if errors or link not in self._agreed:
                    raise errors[0] if errors else RefusedError(Refusal.BUSY)
            finally:
                for task in tasks:
                    task.cancel()
                self._agreed.pop(link, None)
                await self._notify()

    async def _keep_agreed(self, url: str, link: Link) -> None:
        while True:
            offer = self._offer
            await self._signer(url, await link.ask(Kind.OFFER, offer.to_bytes()))
            if link not in self._agreed:
                log.info("linked to a dealer", dealer=url)
            self._agreed[link] = offer
            async with self._change:
                self._change.notify_all()
                await self._change.wait_for(lambda: self._offer != self._agreed[link])

    async def _notify(self) -> None:
        async with self._change:
            self._change.notify_all()

    async def _half(self, digest: bytes) -> bytes:
        model = self._admission.model(digest)
        return await asyncio.to_thread(lambda: model.dealer_half().to_bytes())

    async def _push(self, body: bytes) -> bytes:
        ticket = Ticket.from_bytes(body[:TICKET_SIZE])
        if self._offer.covers(ticket):
            self._stock.put(ticket, body[TICKET_SIZE:])
        return b""

    async def _signer(self, url: str, key: bytes) -> bytes:
        if len(key) != 32:
            raise ProtocolError("The dealer's signing key has the wrong length.")
        self._admission.signers[url] = key
        return b""


def _explained(error: Exception) -> Exception:
    if isinstance(error, ssl.SSLCertVerificationError):
        return HushmoveError(f"Its certificate did not verify ({error.verify_message}). Check `dealer_ca`.")
    if isinstance(error, HushmoveError) or (isinstance(error, OSError) and error.errno):
        return error
    return HushmoveError(
        f"It ended the handshake ({type(error).__name__}). Check that `dealers` names its link port, "
        "that its `server_ca` is this server's, and that this server's certificate has not expired."
    )
