"""A SQLite file in the state folder, shared safely by threads and processes."""

import os
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from hushmove.errors import InputError, StateError

_LOCK_WAIT = 10.0
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class Database:
    """A `disposable` file holds nothing that cannot be had again, and is replaced when it is damaged.

    It also writes ahead to a log, which is quicker. The other kind stays one whole file, because SQLite
    drops the commits in a damaged log without a word.
    """

    def __init__(self, path: Path, version: int, schema: str, *, disposable: bool) -> None:
        self._path, self._version, self._schema, self._disposable = path, version, schema, disposable
        self._connection: sqlite3.Connection | None = None
        self._closed = False
        self.lock = threading.RLock()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._connected() as connection, connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def writing(self, *, durably: bool = True) -> Iterator[sqlite3.Connection]:
        """All or nothing. Unless `durably`, a power cut soon after may undo it."""
        with self._connected() as connection, connection:
            # EXTRA also waits for the journal's removal to reach the disk.
            connection.execute(f"PRAGMA synchronous={'EXTRA' if durably else 'NORMAL'}")
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def scrub(self) -> None:
        """Leaves nothing of deleted rows in free pages or the log."""
        with self._connected() as connection:
            connection.execute("VACUUM")
            if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise StateError(f"Another process is holding {self._path}. Call forget again when it ends.")

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self._disconnect()

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with self.lock:
            if self._closed:
                raise InputError("The client is closed.")
            try:
                self._connection = self._connection or self._open()
                yield self._connection
            except (sqlite3.Error, OSError) as error:
                if not _is_damage(error):
                    cause = error.strerror if isinstance(error, OSError) else _cause(error)
                    raise StateError(f"Cannot use {self._path}: {cause}. Nothing stored was lost.") from None
                self._disconnect()
                raise self.damaged() from None

    def damaged(self) -> StateError:
        remedy = "It will be replaced" if self._disposable else "Restore it, or move it away to start afresh"
        return StateError(f"{self._path} is damaged. {remedy}.")

    def _open(self) -> sqlite3.Connection:
        try:
            return self._open_checked()
        except sqlite3.Error as error:
            if not (self._disposable and _is_damage(error)):
                raise
        self._path.unlink(missing_ok=True)
        return self._open_checked()

    def _open_checked(self) -> sqlite3.Connection:
        if not self._path.exists():
            self._create()
        connection = _connect(self._path)
        try:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > self._version:
                raise StateError(f"{self._path} is from a later release. Upgrade Hushmove.")
            if version < 1 or connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise _DamageError
            # Without fullfsync, Apple's systems leave a commit in the drive's cache.
            for setting in ("fullfsync=ON", "secure_delete=ON", "temp_store=MEMORY"):
                connection.execute(f"PRAGMA {setting}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _create(self) -> None:
        """The file appears whole, so an empty one can only mean damage."""
        folder = self._path.parent
        folder.mkdir(0o700, parents=True, exist_ok=True)
        journal = "WAL" if self._disposable else "DELETE"
        # Phones allow no hard links, so a lock settles which of two processes makes the file.
        with closing(_connect(folder / "lock")) as lock:
            lock.execute("BEGIN EXCLUSIVE")
            if self._path.exists():
                return
            handle, draft = tempfile.mkstemp(".draft", dir=folder)  # only its owner can read it
            os.close(handle)
            try:
                with closing(sqlite3.connect(draft)) as connection:
                    connection.executescript(
                        f"BEGIN; {self._schema}; PRAGMA user_version={self._version}; COMMIT;"
                        f"PRAGMA journal_mode={journal}"
                    )
                for leftover in ("wal", "shm", "journal"):
                    Path(f"{self._path}-{leftover}").unlink(missing_ok=True)
                Path(draft).replace(self._path)
            finally:
                Path(draft).unlink(missing_ok=True)

    def _disconnect(self) -> None:
        if self._connection:
            with suppress(sqlite3.Error):
                self._connection.close()
        self._connection = None


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=_LOCK_WAIT, isolation_level=None, check_same_thread=False)


class _DamageError(sqlite3.DatabaseError):
    sqlite_errorname = "SQLITE_CORRUPT"


def _is_damage(error: Exception) -> bool:
    # Text that does not decode, and a schema that has changed, come with no more exact a name.
    name = getattr(error, "sqlite_errorname", "SQLITE_ERROR")
    return isinstance(error, sqlite3.Error) and (name == "SQLITE_ERROR" or name.startswith(_DAMAGE))


def _cause(error: sqlite3.Error) -> str:
    return (
        "another process has held it for too long" if error.sqlite_errorname == "SQLITE_BUSY" else str(error)
    )
