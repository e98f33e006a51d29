"""The client for asyncio apps."""

import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from hushmove.catalogue import Catalogue
from hushmove.client.arguments import PathLike, ProfileLike
from hushmove.client.client import Client
from hushmove.client.deadline import task_cancelled

P = ParamSpec("P")
T = TypeVar("T")

# The loop's own pool is small, and calls that wait on the network would starve the app's.
_threads = ThreadPoolExecutor(256, "hushmove")


def _awaitable(
    method: Callable[Concatenate[Client, P], T],
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def call(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        import asyncio  # here, so that apps on Client alone do not pay for loading it

        cancelled, context = threading.Event(), copy_context()
        context.run(task_cancelled.set, cancelled)
        try:
            return await asyncio.wrap_future(
                _threads.submit(lambda: context.run(method, self._client, *args, **kwargs))
            )
        finally:
            cancelled.set()

    return call


class AsyncClient:
    """`Client`, with its methods awaited. Cancelling a task ends the request that it is waiting for.

    Calls run in a thread, because arithmetic and disk writes would otherwise hold up the event loop.
    """

    def __init__(
        self, profile: ProfileLike, state_dir: PathLike, *, timeout: float = 30.0, cover: float | None = None
    ) -> None:
        self._client = Client(profile, state_dir, timeout=timeout, cover=cover)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    @property
    def places(self) -> Catalogue:
        """The stored catalogue. It is empty until the first call that reaches the server."""
        return self._client.places

    def cancel(self) -> None:
        """Ends every network call in progress, with CallCancelledError."""
        self._client.cancel()

    add = _awaitable(Client.add)
    visits = _awaitable(Client.visits)
    remove = _awaitable(Client.remove)
    forget = _awaitable(Client.forget)
    predict = _awaitable(Client.predict)
    logits = _awaitable(Client.logits)
    refill = _awaitable(Client.refill)
    fetch_places = _awaitable(Client.fetch_places)
    personal_places = _awaitable(Client.personal_places)
    status = _awaitable(Client.status)
    close = _awaitable(Client.close)
