"""The random keys that seeds derive from: one for each day of expiry, erased when that day comes.

The database holds only a salt. The key also needs the dealer's secret, which the database never sees.
"""

import secrets

import sqlalchemy as sql

from hushmove_daemon.database import Database

VERSION = 1

_tables = sql.MetaData()
_salts = sql.Table(
    "epoch_salts",
    _tables,
    sql.Column("salt", sql.LargeBinary, primary_key=True),
    # Not unique: dealers that race to make a day's salt each keep their own.
    sql.Column("expires", sql.Integer, nullable=False),
)


class EpochSalts:
    def __init__(self, database: Database) -> None:
        self._database = database
        with database.setting_up("epoch salts", VERSION, _tables):
            pass

    def for_issuing(self, expires: int) -> bytes:
        with self._database.transaction() as connection:
            salt: bytes | None = connection.scalar(
                sql.select(_salts.c.salt).where(_salts.c.expires == expires)
            )
            if salt is None:
                salt = secrets.token_bytes(32)
                connection.execute(_salts.insert().values(salt=salt, expires=expires))
        return salt

    def read(self, expires: int) -> list[bytes]:
        with self._database.transaction() as connection:
            return list(connection.scalars(sql.select(_salts.c.salt).where(_salts.c.expires == expires)))

    def erase_through(self, today: int) -> None:
        with self._database.transaction() as connection:
            erased = connection.execute(_salts.delete().where(_salts.c.expires <= today)).rowcount
        if erased:
            self._database.scrub()
