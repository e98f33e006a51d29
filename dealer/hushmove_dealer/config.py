"""dealer.toml."""

from typing import Annotated, Any

from pydantic import Field

from hushmove.wire.profile import VERSION as PROFILE_VERSION
from hushmove_daemon.certificates import certificate_text
from hushmove_daemon.config import Count, DaemonConfig, File, Limits, Listen, Location, Section

API_KEYS = "api-keys"
UNLIMITED = 10**9

Allowance = Annotated[int, Field(ge=0, le=UNLIMITED)]


class Quota(Section):
    """Tickets a day for one device."""

    step: Allowance = 200
    full: Allowance = 100


class Push(Section):
    megabytes_per_second: Annotated[float, Field(ge=0, le=10**6)] = 1
    mix_orders: Count = 8
    mix_seconds: Annotated[float, Field(ge=0, le=86400)] = 30


class DealerLimits(Limits):
    waiting_tapes: Count = 1024


class DealerConfig(DaemonConfig):
    link: Listen
    api: Listen | None = None
    server_ca: File = Field(default="server-ca.pem")  # type: ignore[assignment]
    database: Location = "dealer.sqlite"
    ticket_days: Annotated[int, Field(ge=1, le=90)] = 7
    quota: Quota = Field(default_factory=Quota)
    push: Push = Field(default_factory=Push)
    limits: DealerLimits = Field(default_factory=DealerLimits)

    def profile_part(self) -> dict[str, Any]:
        """The dealer's keys in every device's profile. With `device` and `token` they are an enrolment."""
        ca = None if self.is_public else certificate_text(self.key_folder.ca)
        return {"version": PROFILE_VERSION, "dealer": self.url, "dealer_ca": ca}
