"""Checks on what an app passes to a client, so that a slip is an InputError that names it."""

import math
import os
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from hushmove.client.tls import context_for
from hushmove.errors import InputError
from hushmove.visits import Visit
from hushmove.wire.profile import PROFILE_LIMIT, Profile

PathLike = str | os.PathLike[str]
ProfileLike = PathLike | Mapping[str, Any] | None


def as_profile(source: PathLike | Mapping[str, Any]) -> Profile:
    if isinstance(source, Mapping):
        profile = Profile.from_json(source)
    elif isinstance(source, str) and source.lstrip().startswith("{"):  # its secrets must not reach an error
        raise InputError("The profile must be a path or a mapping. For JSON text, pass json.loads(text).")
    else:
        try:
            with as_path("profile", source).open("rb") as file:
                profile = Profile.from_bytes(file.read(PROFILE_LIMIT + 1))
        except OSError as error:
            raise InputError(f"Cannot read the profile {source}: {error.strerror}.") from None
    for ca in filter(None, (profile.server_ca, profile.dealer_ca)):
        context_for(ca)
    return profile


def as_path(name: str, value: PathLike) -> Path:
    if not isinstance(value, str | os.PathLike) or "\0" in str(value):
        raise InputError(f"`{name}` must be a path.")
    return Path(value).absolute()


def as_seconds(name: str, value: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < value < math.inf:
        raise InputError(f"`{name}` must be a number of seconds above 0.")
    return float(value)


def as_count(name: str, value: int, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        raise InputError(f"`{name}` must be a whole number, at least {least}.")
    return int(value)


def as_visits(values: Iterable[Visit]) -> list[Visit]:
    visits = list(values) if isinstance(values, Iterable) else [values]
    for visit in visits:
        if not isinstance(visit, Visit):
            raise InputError(f"Expected a Visit, not {type(visit).__name__}. To add many, use add(*visits).")
    return visits
