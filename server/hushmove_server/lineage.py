"""Notices a spent set that has been restored or copied, and so may have forgotten tickets.

A store records its lineage, a fact about where it lives that a copy does not bring along. When the two
differ, the store takes a new epoch. Snapshots of a whole disk escape this: they need `new-epoch`.
"""

import os
import time
from pathlib import Path

import sqlalchemy as sql


class FileLineage:
    """The change time of an empty file beside the database. No backup tool can set a change time."""

    def __init__(self, database: Path) -> None:
        self._anchor = Path(f"{database.resolve()}-anchor")

    def read(self, _: sql.Connection) -> str:
        if not self._anchor.exists():
            self._anchor.touch(0o600)
        status = self._anchor.stat()
        return f"{status.st_ctime_ns} {status.st_mtime_ns}"

    def advance(self, connection: sql.Connection) -> str | None:
        """Called for each ticket, so that every older copy of the database disagrees with the anchor."""
        now = time.time_ns()  # finer than the kernel's own file times
        os.utime(self._anchor, ns=(now, now))
        return self.read(connection)


class PostgresLineage:
    """A restored dump is a new table. Recovery from a base backup, or a failover, is a new timeline."""

    _QUERY = sql.text(
        "SELECT concat_ws(' ', system_identifier, left(pg_walfile_name(pg_current_wal_lsn()), 8),"
        " 'spent_tickets'::regclass::oid) FROM pg_control_system()"
    )

    def read(self, connection: sql.Connection) -> str:
        return str(connection.scalar(self._QUERY))

    def advance(self, _: sql.Connection) -> str | None:
        return None
