"""The SDK against a real dealer and server on loopback: what it sends, and what all three write down."""

import io
import json
import logging
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any
from unittest.mock import patch

from hushmove.client.connection import Connection
from hushmove.client.daemons import Daemons
from hushmove.wire import Bundle, SeededTicket
from hushmove_daemon.database import Database
from hushmove_dealer.config import DealerConfig
from hushmove_tools.audit.canaries import Canaries
from hushmove_tools.audit.finding import Finding, some_of
from hushmove_tools.audit.rehearsal import VISIT_COUNTS, Rehearsal
from hushmove_tools.audit.requests import Subject
from hushmove_tools.audit.seeds import issuer_on
from hushmove_tools.deployment import Deployment

_SAME_TRAFFIC = "The SDK sends as many bytes for any history, headers and TLS included."
_NO_SECRETS = "Logs, metrics and errors hold no place, seed or share."


def check_daemons(subject: Subject) -> list[Finding]:
    canaries = Canaries(subject.model)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        canaries.model.save(folder / "model")
        with Deployment(folder / "model", folder / "deployment") as deployment:
            rehearsal = Rehearsal(deployment, folder, canaries)
            with _watching_secrets(deployment, canaries), _all_output() as output:
                rehearsal.run()
        texts = rehearsal.texts | {"the SDK's log": output.getvalue()}
        for daemon in (deployment.dealer, deployment.server):
            texts[f"the {daemon.role}'s log"] = daemon.log.read_text(errors="replace")
    return [_same_traffic(rehearsal.sent), _no_secrets(canaries, texts)]


@contextmanager
def _watching_secrets(deployment: Deployment, canaries: Canaries) -> Iterator[None]:
    """Every key of the deployment, and every seed and message that the SDK handles."""
    config = DealerConfig.load(deployment.dealer.config_file)
    profile = json.loads(deployment.profile.read_bytes())
    for key in (config.key_folder.secret(), deployment.server.config.key_folder.secret()):
        canaries.watch("a key", key)
    for credential in ("app_key", "token"):
        canaries.watch("a key", profile[credential])

    with ExitStack() as stack:
        issuer = issuer_on(
            stack.enter_context(closing(Database(config.database))), config.key_folder.secret()
        )

        def on_tickets(batch: list[SeededTicket], *_: object) -> None:
            for seeded in batch:
                canaries.watch("a seed", seeded.seed)
                canaries.watch("a seed", issuer.recipe(seeded.ticket).server_seed)

        def spy(owner: type, method: str, see: Callable[..., None]) -> None:
            real = getattr(owner, method)

            def spied(this: object, *args: Any) -> Any:
                result = real(this, *args)
                see(result, *args)
                return result

            stack.enter_context(patch.object(owner, method, spied))

        spy(Daemons, "tickets", on_tickets)
        spy(Daemons, "bundle", lambda data, _: canaries.watch("a seed", Bundle.from_bytes(data).weight_seed))
        spy(Connection, "send", lambda _, message: canaries.watch("a share", message))
        spy(Connection, "receive", lambda message: canaries.watch("a share", message))
        yield


@contextmanager
def _all_output() -> Iterator[io.StringIO]:
    """What an app would get with every log turned up, and whatever is printed."""
    output, root = io.StringIO(), logging.getLogger()
    handler, level = logging.StreamHandler(output), root.level
    root.addHandler(handler)
    root.setLevel(logging.DEBUG)
    try:
        with redirect_stdout(output), redirect_stderr(output):
            yield output
    finally:
        root.removeHandler(handler)
        root.setLevel(level)


def _same_traffic(sent: dict[str, set[int]]) -> Finding:
    sizes = "; ".join(
        f"{shape}: {' or '.join(f'{n:,}' for n in sorted(seen))}" for shape, seen in sent.items()
    )
    holds = all(len(seen) == 1 for seen in sent.values())
    detail = f"Bytes sent with {min(VISIT_COUNTS)} to {max(VISIT_COUNTS)} visits, {sizes}."
    return Finding("traffic", _SAME_TRAFFIC, holds, detail)


def _no_secrets(canaries: Canaries, texts: dict[str, str]) -> Finding:
    if leaks := [f"{kind} in {where}" for where, text in texts.items() for kind in canaries.found_in(text)]:
        return Finding("logs", _NO_SECRETS, False, f"Found: {some_of(leaks)}.")
    lines = sum(text.count("\n") for text in texts.values())
    detail = f"None of {canaries.count:,} spellings of the run's secrets is in its {lines:,} lines."
    return Finding("logs", _NO_SECRETS, True, detail)
