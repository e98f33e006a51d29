"""The enrolment API, for an app's backend: JSON over HTTPS, on a port of its own."""

import ssl
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Any

import pydantic
from aiohttp import web
from aiohttp.typedefs import Handler

from hushmove import InputError
from hushmove.wire import RefusedError
from hushmove.wire.endpoints import read_bearer
from hushmove_daemon.config import Section, explain
from hushmove_daemon.keys import is_among
from hushmove_daemon.lobby import Lobby
from hushmove_daemon.logs import log
from hushmove_dealer.config import DealerConfig
from hushmove_dealer.devices import PAGE, Devices, NameTakenError, UnknownDeviceError, new_names

MOST_PER_CALL = 10_000
BODY_LIMIT = 2 << 20

_STATUS = {NameTakenError: 409, UnknownDeviceError: 404}


class Enrol(Section):
    """Quotas are absent on purpose: they protect the dealer, so they are its operator's to set."""

    names: Annotated[list[str], pydantic.Field(min_length=1, max_length=MOST_PER_CALL)] | None = None
    count: Annotated[int, pydantic.Field(ge=1, le=MOST_PER_CALL)] | None = None
    replace: bool = False


class Api:
    def __init__(
        self,
        config: DealerConfig,
        devices: Devices,
        keys: Callable[[], list[str]],
        in_store: Callable[..., Awaitable[Any]],
    ) -> None:
        self._config = config
        self._common = config.profile_part()
        self._devices = devices
        self._keys = keys
        self._in_store = in_store

    async def listen(self, tls: ssl.SSLContext) -> Callable[[], Awaitable[None]]:
        """Gives the function that stops it."""
        assert self._config.api is not None
        app = web.Application(middlewares=[self._guard], client_max_size=BODY_LIMIT)
        app.router.add_post("/v1/devices", self._enrol)
        app.router.add_get("/v1/devices", self._list)
        app.router.add_delete("/v1/devices/{name:.+}", self._revoke)
        limits = self._config.limits
        runner = web.AppRunner(
            app,
            access_log=None,
            keepalive_timeout=limits.flight_seconds,
            shutdown_timeout=limits.drain_seconds,
        )
        await runner.setup()
        await web.SockSite(runner, Lobby(self._config.api), ssl_context=tls).start()
        return runner.cleanup

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not is_among(read_bearer(request.headers), self._keys()):
            return _error(401, "Send an API key as `Authorization: Bearer KEY`.")
        try:
            return await handler(request)
        except pydantic.ValidationError as error:
            return _error(400, explain(error))
        except InputError as error:
            return _error(_STATUS.get(type(error), 400), str(error))
        except RefusedError as error:
            return _error(error.refusal.status, str(error), error.headers)
        except web.HTTPClientError as error:
            return _error(error.status, error.text or error.reason)

    async def _enrol(self, request: web.Request) -> web.Response:
        wanted = Enrol.model_validate_json(await request.read() or b"{}")
        if wanted.names and wanted.count:
            raise InputError("Give `names` or `count`, not both.")
        names = wanted.names or new_names(wanted.count or 1)
        tokens = await self._in_store(partial(self._devices.enrol, names, replace=wanted.replace))
        log.info("enrolled", devices=len(tokens))
        enrolments = [{"device": name, "token": token, **self._common} for name, token in tokens.items()]
        return web.json_response({"devices": enrolments}, status=201)

    async def _list(self, request: web.Request) -> web.Response:
        page = await self._in_store(self._devices.page, request.query.get("after", ""))
        after = page[-1].name if len(page) == PAGE else None
        return web.json_response({"devices": [device.to_json() for device in page], "after": after})

    async def _revoke(self, request: web.Request) -> web.Response:
        await self._in_store(self._devices.revoke, [request.match_info["name"]])
        log.info("revoked", devices=1)
        return web.Response(status=204)


def _error(status: int, message: str, headers: dict[str, str] | None = None) -> web.Response:
    return web.json_response({"error": message}, status=status, headers=headers)
