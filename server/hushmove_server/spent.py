"""The spent set: the one thing that the server must never forget."""

import secrets
from typing import NamedTuple

import sqlalchemy as sql

from hushmove.wire import Refusal, RefusedError, Ticket
from hushmove.wire.tickets import EPOCH_SIZE
from hushmove_daemon.database import Database
from hushmove_server.lineage import FileLineage, PostgresLineage

VERSION = 1
_PRUNED_AT_ONCE = 2000  # so that pruning never holds a request up for long

_tables = sql.MetaData()
_spent = sql.Table(
    "spent_tickets",
    _tables,
    sql.Column("expires", sql.Integer, primary_key=True, autoincrement=False),
    sql.Column("id", sql.LargeBinary, primary_key=True),
    sqlite_with_rowid=False,
)
_state = sql.Table(
    "spent_state",
    _tables,
    sql.Column("only_row", sql.Integer, primary_key=True, autoincrement=False),
    sql.Column("epoch", sql.LargeBinary, nullable=False),
    sql.Column("pruned_through", sql.Integer, nullable=False),
    sql.Column("lineage", sql.String, nullable=False),
)


class Standing(NamedTuple):
    """The store accepts tickets of this epoch that expire after this day."""

    epoch: bytes
    pruned_through: int


class SpentSet:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lineage = FileLineage(database.file) if database.file else PostgresLineage()
        with database.setting_up("spent", VERSION, _tables) as connection:
            if connection.scalar(sql.select(_state.c.only_row)) is None:
                connection.execute(
                    _state.insert().values(only_row=1, pruned_through=0, **self._fresh(connection))
                )

    def spend(self, ticket: Ticket) -> None:
        """Returns at most once for a ticket, across all replicas, and only once that is on disk."""
        with self._database.transaction() as connection:
            try:
                connection.execute(_spent.insert(), {"expires": ticket.expires, "id": ticket.id})
            except sql.exc.IntegrityError:
                raise RefusedError(Refusal.SPENT) from None
            # Read after the insert: if pruning made room for it, the mark that came first is visible by now.
            state = connection.execute(_state.select()).one()
            if ticket.epoch != state.epoch or state.lineage != self._lineage.read(connection):
                raise RefusedError(Refusal.OLD_EPOCH)
            if ticket.expires <= state.pruned_through:
                raise RefusedError(Refusal.EXPIRED)
            if lineage := self._lineage.advance(connection):
                connection.execute(_state.update(), {"lineage": lineage})

    def standing(self) -> Standing:
        """Takes a new epoch first if the store turns out to be a restored one or a copy."""
        with self._database.transaction() as connection:
            state = connection.execute(_state.select()).one()
            if state.lineage != self._lineage.read(connection):
                not_yet_renewed = _state.c.epoch == state.epoch
                connection.execute(_state.update().where(not_yet_renewed).values(self._fresh(connection)))
                state = connection.execute(_state.select()).one()
        return Standing(state.epoch, state.pruned_through)

    def renew_epoch(self) -> None:
        """Voids every ticket issued so far."""
        with self._database.transaction() as connection:
            connection.execute(_state.update().values(self._fresh(connection)))

    def prune(self, today: int) -> None:
        """Forgets some expired tickets. The mark covers them first, so a clock set back revives none."""
        with self._database.transaction() as connection:
            # A day late, for replicas whose clocks differ around midnight.
            day = connection.scalar(
                sql.select(sql.func.min(_spent.c.expires)).where(_spent.c.expires < today)
            )
            if day is None:
                return
            connection.execute(
                _state.update().where(_state.c.pruned_through < day).values(pruned_through=day)
            )
            some = sql.select(_spent.c.id).where(_spent.c.expires == day).limit(_PRUNED_AT_ONCE)
            connection.execute(_spent.delete().where(_spent.c.expires == day, _spent.c.id.in_(some)))

    def _fresh(self, connection: sql.Connection) -> dict[str, object]:
        return {"epoch": secrets.token_bytes(EPOCH_SIZE), "lineage": self._lineage.read(connection)}
