"""The settings that both daemons have, and reading them from TOML."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self
from urllib.parse import urlsplit

import pydantic
from pydantic import AfterValidator, Field, PlainValidator, ValidationInfo

from hushmove import InputError
from hushmove.wire.profile import is_url
from hushmove_daemon.keys import KeyFolder

VERSION = 1
SIZE_LIMIT = 1 << 20
LOOPBACK = "127.0.0.1"
_MOST_DEFAULT_WORKERS = 4


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def _address(value: Any) -> Address:
    match = re.fullmatch(r"(?:([\w.-]+):|\[([0-9a-fA-F:.]+)\]:)?([0-9]{1,5})", str(value), re.ASCII)
    if not match or not 0 < int(match[3]) < 65536:
        raise ValueError('must be a port on loopback, such as 8443, or "HOST:PORT"')
    return Address(match[1] or match[2] or LOOPBACK, int(match[3]))


def _url(text: str) -> str:
    if not is_url(text):
        raise ValueError("must be a URL such as wss://example.org:8443")
    return text


def _path(value: Any, info: ValidationInfo) -> Path:
    if not isinstance(value, str) or not value or "\0" in value:
        raise ValueError("must be a path in quotes")
    return Path(info.context or ".") / value


def _database(value: Any, info: ValidationInfo) -> Path | str:
    if not (isinstance(value, str) and "://" in value):
        return _path(value, info)
    if not value.startswith(("postgresql://", "postgres://")):
        raise ValueError("must be the path of a SQLite file, or a postgresql:// URL")
    return value


def _default_workers() -> int:
    """The event loop has a core's worth of TLS to do, so workers pay only from three cores up."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores - 1, _MOST_DEFAULT_WORKERS) if cores > 2 else 0


Listen = Annotated[Address, PlainValidator(_address)]
Url = Annotated[str, AfterValidator(_url)]
File = Annotated[Path, PlainValidator(_path)]  # relative to the TOML file
Location = Annotated[Path | str, PlainValidator(_database), Field(repr=False)]
Count = Annotated[int, Field(ge=1, le=10**9)]
Seconds = Annotated[float, Field(gt=0, le=86400)]


class Section(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        extra="forbid", strict=True, frozen=True, validate_default=True, defer_build=True
    )


class TlsConfig(Section):
    names: list[Annotated[str, Field(pattern=r"^[A-Za-z0-9*.:_-]+$")]] = Field(default_factory=list)
    certificate: File | None = None
    key: File | None = None
    public: bool = False

    @pydantic.model_validator(mode="after")
    def _complete(self) -> Self:
        if self.key and not self.certificate:
            raise ValueError("has `key` but no `certificate`")
        return self


class Limits(Section):
    connections: Count = 256
    handshake_seconds: Seconds = 10
    flight_seconds: Seconds = 30
    drain_seconds: Seconds = 30


class DaemonConfig(Section):
    version: Annotated[int, Field(ge=1)] = VERSION
    url: Url
    listen: Listen
    monitor: Listen | None = None
    database: Location
    keys: File = Field(default="keys")  # type: ignore[assignment]
    workers: Annotated[int, Field(ge=0, le=256)] = Field(default_factory=_default_workers)
    tls: TlsConfig = Field(default_factory=TlsConfig)
    limits: Limits = Field(default_factory=Limits)

    @property
    def key_folder(self) -> KeyFolder:
        return KeyFolder(self.keys)

    @property
    def hosts(self) -> list[str]:
        """The names in this party's own certificate."""
        return [host_of(self.url), *self.tls.names]

    @property
    def is_public(self) -> bool:
        """Whether devices meet a certificate from a public CA, here or at a proxy."""
        return self.tls.public or self.tls.certificate is not None

    @classmethod
    def load(cls, path: Path) -> Self:
        with path.open("rb") as file:
            return cls.parse(file.read(SIZE_LIMIT + 1), path)

    @classmethod
    def parse(cls, data: bytes, path: Path) -> Self:
        if len(data) > SIZE_LIMIT:
            raise InputError(f"{path} is over {SIZE_LIMIT} bytes. Is it the daemon's TOML file?")
        try:
            settings = tomllib.loads(data.decode("utf-8-sig"))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{path} is not valid TOML: {error}.") from None
        except (ValueError, RecursionError):
            raise InputError(f"{path} is not TOML text in UTF-8.") from None
        if isinstance(version := settings.get("version"), int) and version > VERSION:
            raise InputError(f"{path}: `version` is newer than {VERSION}. Upgrade Hushmove.")
        try:
            return cls.model_validate(settings, context=path.absolute().parent)
        except pydantic.ValidationError as error:
            raise InputError(f"{path}: {explain(error)}") from None


def host_of(url: str) -> str:
    return urlsplit(url).hostname or ""


def explain(error: pydantic.ValidationError) -> str:
    """Names each key at fault, and never its value, which may hold a password."""
    known = {
        "missing": "is missing",
        "extra_forbidden": "is not a known key",
        "model_type": "must be a table",
    }
    faults = []
    for fault in error.errors()[:3]:
        key = ".".join(map(str, fault["loc"]))
        cause = known.get(fault["type"]) or re.sub(r"^(Value error,|Input|String|List) ", "", fault["msg"])
        faults.append(f"`{key}` {cause}" if key else cause)
    return "; ".join(faults) + "."
