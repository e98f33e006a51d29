"""The server's two endpoints, and the rollover of its model."""

import asyncio
import itertools
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from websockets import Request

from hushmove.core import Shape
from hushmove.wire import MEMO_HEADER, MODEL_PATH, PREDICT_PATH, Refusal, RefusedError, Ticket
from hushmove.wire.endpoints import encode, read_bearer, read_memo, read_ticket
from hushmove_daemon.daemon import Daemon
from hushmove_daemon.database import Database
from hushmove_daemon.door import Caller, Endpoint, Welcome
from hushmove_daemon.keys import is_among
from hushmove_daemon.logs import log
from hushmove_daemon.tls import Tls
from hushmove_daemon.workers import Worker
from hushmove_server import arithmetic
from hushmove_server.admission import Admission, Checked
from hushmove_server.config import APP_KEYS, ServerConfig
from hushmove_server.dealers import Dealers
from hushmove_server.model import Model
from hushmove_server.served import ServedModel
from hushmove_server.spent import SpentSet
from hushmove_server.stock import Stock

_ROLLOVER_SECONDS = 300  # for the dealers to take W2


class ServerDaemon(Daemon):
    role = "server"

    def __init__(self, config_file: Path) -> None:
        self._config_file = config_file
        self.config = config = ServerConfig.load(config_file)
        super().__init__(config, Tls(config, config.dealer_ca, dials=True))
        self._app_keys = config.key_folder.credentials(APP_KEYS)
        models = _load_models(config)
        database = Database(config.database)
        self.cleanup.callback(database.close)
        self._admission = Admission(SpentSet(database), models)
        self._stock = Stock(config.limits.stock_megabytes << 20)
        self._dealers = Dealers(self._admission, self._stock, self._admission.offer())
        self._offering = asyncio.Lock()
        self._numbers = itertools.count()
        self._full_requests = 0

        self.metrics.links.set_function(lambda: len(self._dealers))
        self.metrics.gauge("stock_tapes", "Tapes in stock").set_function(lambda: len(self._stock))
        self.metrics.gauge("stock_bytes", "Size of the stock").set_function(lambda: self._stock.size)
        self._tapes = self.metrics.counter("tapes_used", "Tapes by where they came from", "source")
        self._seconds = self.metrics.timer("prediction_seconds", "From the ticket to the last reply", "shape")

    async def start(self) -> Mapping[str, Endpoint]:
        await self._share(self._admission.models)
        for url in dict.fromkeys(self.config.dealers):
            self.in_background(self._dealers.keep_linked(url, self.tls.link))
        return {MODEL_PATH: self._model, PREDICT_PATH: self._predict}

    def is_linked(self) -> bool:
        return len(self._dealers) > 0

    async def keep_house(self) -> None:
        await self._offer()
        await self.in_store(self._admission.prune)

    async def reload(self) -> None:
        config = ServerConfig.load(self._config_file)
        self._app_keys = config.key_folder.credentials(APP_KEYS)
        old, new = self._admission.models, await asyncio.to_thread(_load_models, config)
        try:
            # Devices are not told of a model until the dealers can issue tickets for it.
            await self._share(new)
            await self._serve_models([*old, *new])
            await self._dealers.until_agreed(_ROLLOVER_SECONDS)
        except RefusedError:
            new = old
            raise
        finally:
            self._admission.models = new
            self.workers.keep_only([model.digest for model in new])
        await self._offer()

    async def _share(self, models: Sequence[ServedModel]) -> None:
        for model in models:
            await self.workers.share(model.digest, (model.plan, model.weights))
            log.info("model loaded", model=model.digest.hex()[:16], places=model.plan.places)

    async def _serve_models(self, models: Sequence[ServedModel]) -> None:
        self._admission.models = list({model.digest: model for model in models}.values())
        await self._offer()

    async def _offer(self) -> None:
        async with self._offering:  # or an older offer could overtake a newer one
            await self._dealers.announce(await self.in_store(self._admission.offer))

    async def _model(self, request: Request, _: ExitStack) -> Welcome:
        if not is_among(read_bearer(request.headers), self._app_keys):
            raise RefusedError(Refusal.UNAUTHORISED)
        return Welcome.sending(self._admission.models[0].bundle)

    async def _predict(self, request: Request, resources: ExitStack) -> Welcome:
        started = time.monotonic()
        memo = read_memo(request.headers) if MEMO_HEADER in request.headers else None
        checked = self._admission.check(read_ticket(request.headers), memo)
        ticket, number = checked.ticket, next(self._numbers)
        self._make_room(ticket, resources)
        # Spending comes first, so that one ticket can cost the dealer one tape at most.
        await self._spend(checked)
        tape = await self._tape(ticket)
        worker: Worker = self.workers.inline
        if not arithmetic.is_slight(checked.model.plan, ticket.shape):
            worker = resources.enter_context(self.workers.least_busy(ticket.shape))
        await worker.hold(
            resources, number, arithmetic.begin, ticket.model_digest, ticket.shape, tape, checked.earlier_key
        )

        async def converse(caller: Caller) -> None:
            await _exchange(caller, worker, number)
            self._seconds.labels(ticket.shape).observe(time.monotonic() - started)

        return Welcome(converse, {MEMO_HEADER: encode(checked.memo(tape))}, checked.model.plan.message_limit)

    def _make_room(self, ticket: Ticket, resources: ExitStack) -> None:
        """Refuses, before the ticket is spent, a request that could not be served."""
        if not self.is_linked() and ticket not in self._stock:
            raise RefusedError(Refusal.BUSY)
        if ticket.shape is Shape.FULL:
            if self._full_requests >= self.config.limits.full_requests:
                raise RefusedError(Refusal.BUSY)
            self._full_requests += 1
            resources.callback(self._end_full_request)

    def _end_full_request(self) -> None:
        self._full_requests -= 1

    async def _spend(self, checked: Checked) -> None:
        try:
            await self.in_store(self._admission.spend, checked)
        except RefusedError as error:
            if error.refusal is Refusal.OLD_EPOCH:
                # The device will go straight to a dealer, which must know the new epoch by then.
                await self._offer()
                await self._dealers.until_agreed(1)
            raise

    async def _tape(self, ticket: Ticket) -> bytes:
        stocked = self._stock.take(ticket)
        tape = stocked or await self._dealers.fetch(ticket, self.config.limits.handshake_seconds)
        self._tapes.labels("stock" if stocked else "dealer").inc()
        return tape


async def _exchange(caller: Caller, worker: Worker, number: int) -> None:
    done = False
    while not done:
        reply, done = await worker.call(arithmetic.reply, number, await caller.receive())
        await caller.send(reply)


def _load_models(config: ServerConfig) -> Sequence[ServedModel]:
    secret = config.key_folder.secret()
    return [ServedModel(Model.load(path), secret) for path in config.models]
