"""SQLite or PostgreSQL behind one kind of transaction: when it ends, it is on disk."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import sqlalchemy as sql

from hushmove import HushmoveError, InputError

POOL_SIZE = 8
_PATIENCE_SECONDS = 5
_SCHEMA_LOCK = 0x68757368

_formats = sql.Table(
    "formats",
    sql.MetaData(),
    sql.Column("store", sql.String, primary_key=True),
    sql.Column("version", sql.Integer, nullable=False),
)


class StoreError(HushmoveError):
    """The database cannot be used just now."""


class Database:
    def __init__(self, location: Path | str) -> None:
        """`location` is a SQLite file or a postgresql:// URL."""
        self.file = location if isinstance(location, Path) else None
        self.engine = _sqlite(location) if isinstance(location, Path) else _postgres(location)
        # SQLite makes writers poll for their turn. Within one process they can queue instead.
        self._turn: AbstractContextManager[Any] = threading.Lock() if self.file else nullcontext()

    @contextmanager
    def transaction(self) -> Iterator[sql.Connection]:
        with self._turn, self._errors_explained(), self.engine.begin() as connection:
            yield connection

    @contextmanager
    def setting_up(self, store: str, version: int, tables: sql.MetaData) -> Iterator[sql.Connection]:
        """A transaction that has made the store's tables, and that no other replica runs at the same time."""
        with self.transaction() as connection:
            if not self.file:
                connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_SCHEMA_LOCK)))
            _formats.create(connection, checkfirst=True)
            found = connection.scalar(sql.select(_formats.c.version).where(_formats.c.store == store))
            if found is None:
                tables.create_all(connection)
                connection.execute(_formats.insert().values(store=store, version=version))
            elif found != version:
                raise StoreError(f"The {store} store has version {found}, not {version}. Upgrade Hushmove.")
            yield connection

    def scrub(self) -> None:
        """Drops the old copies of deleted rows that SQLite's log holds."""
        if self.file:
            with self._turn, self._errors_explained(), self.engine.connect() as connection:
                connection.execution_options(without_transaction=True)
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _errors_explained(self) -> Iterator[None]:
        try:
            yield
        except (sql.exc.SQLAlchemyError, OSError) as error:
            # The driver's first line names the cause. Later lines may quote a row.
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise StoreError(f"Cannot use the database {self.file or 'on PostgreSQL'}: {cause}") from None


def _sqlite(path: Path) -> sql.Engine:
    if not path.exists():
        path.touch(0o600)
    engine = sql.create_engine(
        sql.URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _PATIENCE_SECONDS, "isolation_level": None},
        hide_parameters=True,
    )

    @sql.event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        for setting in ("journal_mode = WAL", "synchronous = FULL", "fullfsync = ON", "secure_delete = ON"):
            connection.execute(f"PRAGMA {setting}")

    @sql.event.listens_for(engine, "begin")
    def begin(connection: sql.Connection) -> None:
        if not connection.get_execution_options().get("without_transaction"):
            connection.exec_driver_sql("BEGIN IMMEDIATE")

    return engine


def _postgres(location: str) -> sql.Engine:
    try:
        engine = sql.create_engine(
            sql.make_url(location).set(drivername="postgresql+psycopg"),
            connect_args={"connect_timeout": _PATIENCE_SECONDS, "tcp_user_timeout": _PATIENCE_SECONDS * 1000},
            isolation_level="READ COMMITTED",
            pool_size=POOL_SIZE,
            pool_pre_ping=True,
            hide_parameters=True,
        )
    except ImportError:
        raise InputError('PostgreSQL needs the `postgres` extra. Run: pip install ".[postgres]"') from None
    except (sql.exc.ArgumentError, ValueError):
        raise InputError("`database` must be a URL such as postgresql://USER:PASSWORD@HOST/NAME.") from None

    @sql.event.listens_for(engine, "begin")
    def begin(connection: sql.Connection) -> None:
        # Set for each transaction, so that neither the database's defaults nor a pooler can undo it.
        connection.exec_driver_sql(
            "SELECT set_config('synchronous_commit', 'on', true),"
            f" set_config('statement_timeout', '{_PATIENCE_SECONDS}s', true)"
        )

    return engine
