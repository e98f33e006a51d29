"""The dealer's endpoint for devices, and its ports for the server and for an app's backend."""

from collections.abc import Mapping
from contextlib import ExitStack
from http import HTTPStatus
from pathlib import Path

from websockets import Request, Response
from websockets.asyncio.server import Server, ServerConnection, serve

from hushmove.wire import TICKETS_PATH, Order, Refusal, RefusedError, Ticket, pack_batch
from hushmove.wire.endpoints import read_bearer
from hushmove.wire.profile import is_credential
from hushmove_daemon.daemon import Daemon
from hushmove_daemon.database import Database
from hushmove_daemon.door import Endpoint, Welcome
from hushmove_daemon.link import LINK_PATH, WEBSOCKET_OPTIONS
from hushmove_daemon.lobby import Lobby
from hushmove_daemon.tls import Tls
from hushmove_dealer.config import API_KEYS, DealerConfig
from hushmove_dealer.devices import Devices
from hushmove_dealer.issuer import Issuer
from hushmove_dealer.offers import Offers
from hushmove_dealer.recipe import Recipe
from hushmove_dealer.replicas import Replicas
from hushmove_dealer.salts import EpochSalts


class DealerDaemon(Daemon):
    role = "dealer"

    def __init__(self, config_file: Path) -> None:
        self.config = config = DealerConfig.load(config_file)
        super().__init__(config, Tls(config, config.server_ca, dials=False))
        database = Database(config.database)
        self.cleanup.callback(database.close)
        self._devices, self._salts = Devices(database, config.quota), EpochSalts(database)
        self._offers = Offers()
        self._issuer = self._new_issuer()
        self._api_keys = self._read_api_keys()
        self._replicas = Replicas(
            config, self._offers, self.workers, self.metrics, self._issuer.signer, self._recipe
        )
        self.metrics.links.set_function(lambda: len(self._offers.by_replica))
        self._issued = self.metrics.counter("tickets_issued", "Tickets given to devices", "shape")

    async def start(self) -> Mapping[str, Endpoint]:
        config = self.config
        await self.cleanup.enter_async_context(await self.bind("link", config.link, self._open_links()))
        self.in_background(self._replicas.push_forever())
        if config.api:
            from hushmove_dealer.api import Api  # aiohttp is slow to import, and most dealers do without

            api = Api(config, self._devices, lambda: self._api_keys, self.in_store)
            self.cleanup.push_async_callback(await self.bind("api", config.api, api.listen(self.tls.devices)))
        return {TICKETS_PATH: self._tickets}

    def is_linked(self) -> bool:
        return bool(self._offers.by_replica)

    async def keep_house(self) -> None:
        await self.in_store(self._issuer.erase_expired_keys)

    async def reload(self) -> None:
        self._api_keys, issuer = self._read_api_keys(), self._new_issuer()
        await self._replicas.announce(issuer.signer)
        self._issuer = issuer

    async def finish(self) -> None:
        await self._replicas.finish()

    async def _open_links(self) -> Server:
        lobby = Lobby(self.config.link)

        def route(connection: ServerConnection, request: Request) -> Response | None:
            lobby.leave(connection)
            return (
                None
                if request.path == LINK_PATH
                else connection.respond(HTTPStatus.NOT_FOUND, "Not found.\n")
            )

        options = {"process_request": route, "server_header": None, **WEBSOCKET_OPTIONS}
        return await serve(self._replicas.serve, sock=lobby, ssl=self.tls.link, **options)

    def _new_issuer(self) -> Issuer:
        secret = self.config.key_folder.secret()
        return Issuer(secret, self._devices, self._salts, self._offers, self.config.ticket_days)

    def _read_api_keys(self) -> list[str]:
        return self.config.key_folder.credentials(API_KEYS) if self.config.api else []

    async def _recipe(self, ticket: Ticket) -> Recipe:
        return await self.in_store(self._issuer.recipe, ticket)

    async def _tickets(self, request: Request, resources: ExitStack) -> Welcome:
        token = read_bearer(request.headers)
        if not is_credential(token):
            raise RefusedError(Refusal.UNAUTHORISED)
        batch = await self.in_store(
            self._issuer.issue, token, Order.from_query(request.path.partition("?")[2])
        )
        for seeded in batch:
            self._issued.labels(seeded.ticket.shape).inc()
        # Once the batch is sent, so that dealing does not hold it up.
        resources.callback(self._replicas.push_later, [seeded.ticket for seeded in batch])
        return Welcome.sending(pack_batch(batch))
