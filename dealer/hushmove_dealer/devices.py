"""Enrolled devices and what each has taken today. Only a hash of each token is stored."""

import hashlib
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sql

from hushmove import InputError
from hushmove.core import Shape
from hushmove.wire import Refusal, RefusedError, day_of
from hushmove_daemon.database import Database
from hushmove_daemon.keys import new_credential
from hushmove_dealer.config import UNLIMITED, Quota

VERSION = 1
MOST_AT_ONCE = 100_000
NAME_LIMIT = 128
PAGE = 1000

_tables = sql.MetaData()
_devices = sql.Table(
    "devices",
    _tables,
    sql.Column("name", sql.String, primary_key=True),
    sql.Column("token_hash", sql.String, nullable=False, unique=True),
    sql.Column("revoked", sql.Boolean, nullable=False, default=False),
    sql.Column("step_quota", sql.Integer),  # null: the configuration's
    sql.Column("full_quota", sql.Integer),
    sql.Column("day", sql.Integer, nullable=False, default=0),
    sql.Column("step_taken", sql.Integer, nullable=False, default=0),
    sql.Column("full_taken", sql.Integer, nullable=False, default=0),
)


class NameTakenError(InputError):
    pass


class UnknownDeviceError(InputError):
    pass


@dataclass(frozen=True)
class Device:
    """What is worth backing up. A quota of None follows the configuration."""

    name: str
    token_hash: str
    revoked: bool = False
    step_quota: int | None = None
    full_quota: int | None = None

    def __post_init__(self) -> None:
        _check_name(self.name)
        _check_quotas(self.step_quota, self.full_quota)

    def to_json(self) -> dict[str, Any]:
        quotas = {"step_quota": self.step_quota, "full_quota": self.full_quota}
        return {"device": self.name, "revoked": self.revoked, **quotas}


def new_names(count: int) -> list[str]:
    if not 1 <= count <= MOST_AT_ONCE:
        raise InputError(f"Enrol from 1 to {MOST_AT_ONCE:,} devices at once.")
    return [secrets.token_hex(8) for _ in range(count)]


class Devices:
    def __init__(self, database: Database, quota: Quota) -> None:
        self._database = database
        self._quota = quota
        with database.setting_up("devices", VERSION, _tables):
            pass

    def enrol(
        self,
        names: Sequence[str],
        step_quota: int | None = None,
        full_quota: int | None = None,
        *,
        replace: bool = False,
    ) -> dict[str, str]:
        """Enrols all or none, and gives each name's token. `replace` voids a name's earlier token."""
        tokens = {name: new_credential() for name in names}
        if not 1 <= len(tokens) == len(names) <= MOST_AT_ONCE:
            raise InputError(f"Enrol from 1 to {MOST_AT_ONCE:,} devices at once, and name each only once.")
        devices = [
            Device(name, _hash(token), False, step_quota, full_quota) for name, token in tokens.items()
        ]
        self.add(devices, replace=replace)
        return tokens

    def add(self, devices: Sequence[Device], *, replace: bool = False) -> None:
        with self._database.transaction() as connection:
            for start in range(0, len(devices), PAGE):
                _add_page(connection, devices[start : start + PAGE], replace)

    def revoke(self, names: Sequence[str]) -> None:
        """Revokes all or none. Tickets that a device already holds last until they expire."""
        self._change(names, revoked=True)

    def set_quotas(self, names: Sequence[str], step_quota: int | None, full_quota: int | None) -> None:
        _check_quotas(step_quota, full_quota)
        self._change(names, step_quota=step_quota, full_quota=full_quota)

    def page(self, after: str = "") -> list[Device]:
        """The next devices in order of name."""
        if after:
            _check_name(after)
        columns = (_devices.c[field] for field in Device.__dataclass_fields__)
        query = sql.select(*columns).where(_devices.c.name > after).order_by(_devices.c.name).limit(PAGE)
        with self._database.transaction() as connection:
            return [Device(*row) for row in connection.execute(query)]

    def __iter__(self) -> Iterator[Device]:
        after = ""
        while page := self.page(after):
            yield from page
            after = page[-1].name

    def authenticate(self, token: str) -> None:
        with self._database.transaction() as connection:
            _find(connection, token)

    def take(self, token: str, wanted: Mapping[Shape, int], now: float) -> dict[Shape, int]:
        """Grants as many tickets as today's quota has left, and refuses only if that is none."""
        today = day_of(now)
        with self._database.transaction() as connection:
            device = _find(connection, token)
            # A dealer whose clock lags around midnight must not start the count again.
            is_new_day = device["day"] not in (today, today + 1)
            granted, changes = {}, {"day": today if is_new_day else device["day"]}
            for shape, count in wanted.items():
                quota = device[f"{shape}_quota"]
                taken = 0 if is_new_day else device[f"{shape}_taken"]
                left = (getattr(self._quota, shape) if quota is None else quota) - taken
                granted[shape] = max(0, min(count, left))
                changes[f"{shape}_taken"] = taken + granted[shape]
            if any(granted.values()):
                connection.execute(_update(device["name"]), changes)
            elif any(wanted.values()):
                raise RefusedError(Refusal.QUOTA, retry_after=86400 - int(now) % 86400)
        return granted

    def _change(self, names: Sequence[str], **changes: object) -> None:
        with self._database.transaction() as connection:
            for name in names:
                _check_name(name)
                if not connection.execute(_update(name), changes).rowcount:
                    raise UnknownDeviceError(f"No device is called {name!r}.")


def _find(connection: sql.Connection, token: str) -> sql.RowMapping:
    query = _devices.select().where(_devices.c.token_hash == _hash(token)).with_for_update()
    device = connection.execute(query).mappings().first()
    if device is None or device["revoked"]:
        raise RefusedError(Refusal.REVOKED if device else Refusal.UNAUTHORISED)
    return device


def _add_page(connection: sql.Connection, devices: Sequence[Device], replace: bool) -> None:
    names = [device.name for device in devices]
    known = set(connection.scalars(sql.select(_devices.c.name).where(_devices.c.name.in_(names))))
    if known and not replace:
        raise NameTakenError(
            f"A device is already called {min(known)!r}. Choose another name, or replace it."
        )
    try:
        # An update keeps what a device has taken, so that enrolling again is no way round the quota.
        for device in devices:
            if device.name in known:
                connection.execute(_update(device.name), vars(device))
        if new := [vars(device) for device in devices if device.name not in known]:
            connection.execute(_devices.insert(), new)
    except sql.exc.IntegrityError:
        raise NameTakenError("One of the names or tokens is in use already.") from None


def _update(name: str) -> sql.Update:
    return _devices.update().where(_devices.c.name == name)


def _check_name(name: str) -> None:
    if not (0 < len(name) <= NAME_LIMIT and name.isprintable()):
        raise InputError(f"A device's name is 1 to {NAME_LIMIT} printable characters.")


def _check_quotas(*quotas: int | None) -> None:
    if not all(quota is None or 0 <= quota <= UNLIMITED for quota in quotas):
        raise InputError(f"A quota is from 0 to {UNLIMITED:,} tickets a day.")


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
