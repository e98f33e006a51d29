"""server.toml."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from hushmove.wire import Profile
from hushmove_daemon.certificates import certificate_text
from hushmove_daemon.config import Count, DaemonConfig, File, Limits, Location, Url

APP_KEYS = "app-keys"


class ServerLimits(Limits):
    full_requests: Count = 64
    stock_megabytes: Annotated[int, Field(ge=0)] = 256


class ServerConfig(DaemonConfig):
    model: File
    other_models: Annotated[list[File], Field(max_length=4)] = Field(default_factory=list)
    dealers: Annotated[list[Url], Field(min_length=1, max_length=64)]
    dealer_ca: File = Field(default="dealer-ca.pem")  # type: ignore[assignment]
    database: Location = "spent.sqlite"
    limits: ServerLimits = Field(default_factory=ServerLimits)

    @property
    def models(self) -> list[Path]:
        return [self.model, *self.other_models]

    def profile_part(self) -> dict[str, Any]:
        """The server's keys in every device's profile."""
        keys = self.key_folder
        ca = None if self.is_public else certificate_text(keys.ca)
        return {"server": self.url, "server_ca": ca, "app_key": keys.credentials(APP_KEYS)[0]}

    def profiles(self, enrolments: list[object]) -> list[Profile]:
        """Completes what the dealer gave for each device."""
        own = self.profile_part()
        return [Profile.from_json(given | own if isinstance(given, dict) else given) for given in enrolments]
