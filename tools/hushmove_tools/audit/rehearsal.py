"""Predictions through real daemons that succeed, and then the mishaps that make a party speak up."""

import json
import shutil
import traceback
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from unittest.mock import patch

from hushmove import Client, HushmoveError, Prediction, UnavailableError, Visit
from hushmove.client.connection import Connection
from hushmove_daemon.keys import new_credential
from hushmove_tools.audit.canaries import Canaries
from hushmove_tools.deployment import Deployment

VISIT_COUNTS = (1, 10, 250)

_NOTES = "the SDK's errors and reprs"
_TIMEOUT = 600  # seconds; a slow machine is no finding


class Rehearsal:
    """`run` fills `sent`, the sizes seen for each shape, and `texts`, by where each was written."""

    def __init__(self, deployment: Deployment, folder: Path, canaries: Canaries) -> None:
        self._deployment, self._folder, self._canaries = deployment, folder, canaries
        self._profile = json.loads(deployment.profile.read_bytes())
        self.sent: dict[str, set[int]] = {"full": set(), "step": set()}
        self.texts = {_NOTES: ""}

    def run(self) -> None:
        with self._client("device") as client:
            client.refill()
        shutil.copytree(self._folder / "device", self._folder / "backup")
        with self._client("device") as client:
            for count in VISIT_COUNTS:
                visits = self._canaries.visits(count + 1)
                client.forget()
                for source, added in (("full", visits[:-1]), ("step", visits[-1:])):
                    client.add(*added)
                    if traffic := self._expect(source, client.predict()).traffic:
                        self.sent[source].add(traffic.sent)
            self._note(client, client.status(), client.visits(), client.places, client.personal_places())
            self._mishaps(client, visits)

    def _mishaps(self, client: Client, visits: list[Visit]) -> None:
        with self._client("backup") as restored:  # its first ticket is spent
            self._expect("full", restored.predict(visits=visits))
        with self._client("stranger", token=new_credential()) as stranger:
            self._expect("device", stranger.predict(visits=visits))
        send = Connection.send
        with patch.object(Connection, "send", lambda connection, message: send(connection, message[:-1])):
            self._expect_error(lambda: client.predict(visits=visits[:5]))
        home = visits[0]
        self._expect_error(lambda: replace(home, time=home.time.replace(tzinfo=None)))
        self._expect_error(lambda: replace(home, lon=None))
        self._expect_error(lambda: client.add(asdict(home)))  # type: ignore[arg-type]
        for daemon in (self._deployment.dealer, self._deployment.server):
            if not (metrics := daemon.metrics_text()):
                raise UnavailableError(f"The {daemon.role} gave no metrics to examine.")
            self.texts[f"the {daemon.role}'s metrics"] = metrics
        self._deployment.server.stop()
        self._expect("device", client.predict(visits=visits[:7]))

    def _client(self, state: str, **changes: str) -> Client:
        return Client(self._profile | changes, self._folder / state, timeout=_TIMEOUT)

    def _expect(self, source: str, prediction: Prediction) -> Prediction:
        """A run that took another path would show nothing about this one."""
        if prediction.source != source:
            cause = prediction.fallback_reason or f"It was answered by {prediction.source!r}, not {source!r}."
            raise UnavailableError(f"A prediction through the daemons went wrong. {cause}")
        self._note(prediction, prediction.guesses)
        return prediction

    def _expect_error(self, mistake: Callable[[], object]) -> None:
        try:
            mistake()
        except HushmoveError as error:
            self._note(error, "".join(traceback.format_exception(error)))
        else:
            raise UnavailableError("The SDK let a mistake pass, so its error could not be examined.")

    def _note(self, *things: object) -> None:
        self.texts[_NOTES] += "".join(f"{thing} {thing!r}\n" for thing in things)
