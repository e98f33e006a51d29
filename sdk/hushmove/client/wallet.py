"""What a device has from the daemons: the model's bundle, tickets, and the last answer with its kept state.

Each record carries a checksum that also covers whose it is. A damaged record, or one for another model or
enrolment, would give a wrong answer with no error; so it counts as absent.
"""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hushmove.client.answer import Answer
from hushmove.client.database import Database
from hushmove.client.public_model import PublicModel
from hushmove.core import Shape
from hushmove.wire import SeededTicket, Ticket

VERSION = 1
_SCHEMA = """
    CREATE TABLE model (checksum BLOB, bundle BLOB);
    CREATE TABLE tickets (shape TEXT, expires INTEGER, checksum BLOB, ticket BLOB, seed BLOB, prepared BLOB);
    CREATE TABLE answer (checksum BLOB, answer BLOB);
    CREATE TABLE erasures (count INTEGER);
    INSERT INTO erasures VALUES (0)
"""


@dataclass(frozen=True, repr=False)
class ReadyTicket:
    ticket: Ticket
    seed: bytes
    prepared: bytes


class Wallet:
    def __init__(self, folder: Path, enrolment: bytes) -> None:
        self._database = Database(folder / "tickets.sqlite3", VERSION, _SCHEMA, disposable=True)
        self._enrolment = enrolment
        self._parsed: tuple[bytes, PublicModel] | None = None

    def model(self) -> PublicModel | None:
        with self._database.reading() as connection:
            stored = connection.execute("SELECT checksum FROM model").fetchone()
            if stored and self._parsed and self._parsed[0] == stored[0]:
                return self._parsed[1]
            stored = connection.execute("SELECT * FROM model").fetchone()
            if not stored or stored[0] != _checksum(self._enrolment, stored[1]):
                return None
            self._parsed = stored[0], PublicModel.from_bytes(stored[1])
            return self._parsed[1]

    def install(self, bundle: bytes) -> PublicModel:
        """A different bundle voids the tickets and the kept state."""
        checksum = _checksum(self._enrolment, bundle)
        model = (
            self._parsed[1]
            if self._parsed and self._parsed[0] == checksum
            else PublicModel.from_bytes(bundle)
        )
        with self._database.writing() as connection:
            if connection.execute("SELECT * FROM model").fetchall() != [(checksum, bundle)]:
                for table in ("model", "tickets", "answer"):
                    connection.execute(f"DELETE FROM {table}")
                connection.execute("INSERT INTO model VALUES (?, ?)", (checksum, bundle))
            self._parsed = checksum, model
        return model

    def stock(self) -> Counter[Shape]:
        with self._database.reading() as connection:
            counts = dict(connection.execute("SELECT shape, count(*) FROM tickets GROUP BY shape"))
        return Counter({shape: counts.get(shape.value, 0) for shape in Shape})

    def put(self, model: PublicModel, batch: Sequence[SeededTicket], prepared: Sequence[bytes]) -> None:
        with self._database.writing() as connection:
            for seeded, work in zip(batch, prepared, strict=True):
                ticket, fields = seeded.ticket, (seeded.ticket.to_bytes(), seeded.seed, work)
                row = (ticket.shape.value, ticket.expires, _bound_to(model, *fields), *fields)
                connection.execute("INSERT INTO tickets VALUES (?, ?, ?, ?, ?, ?)", row)

    def spend(self, model: PublicModel, shape: Shape) -> ReadyTicket | None:
        """The oldest ticket of that shape. It is gone from the disk before it is returned."""
        oldest = "SELECT rowid, * FROM tickets WHERE shape = ? ORDER BY rowid LIMIT 1"
        with self._database.writing() as connection:
            while row := connection.execute(oldest, (shape.value,)).fetchone():
                number, _, _, checksum, signed, seed, prepared = row
                connection.execute("DELETE FROM tickets WHERE rowid = ?", (number,))
                if checksum == _bound_to(model, signed, seed, prepared):
                    ticket = Ticket.from_bytes(signed)
                    if ticket.shape is shape:
                        return ReadyTicket(ticket, seed, prepared)
        return None

    def drop_tickets(self, expiring_by: int | None = None) -> None:
        """All of them, or those that are void on that day."""
        with self._database.writing() as connection:
            connection.execute(
                "DELETE FROM tickets WHERE :day IS NULL OR expires <= :day", {"day": expiring_by}
            )

    def answer(self, model: PublicModel) -> Answer | None:
        with self._database.reading() as connection:
            stored = connection.execute("SELECT * FROM answer").fetchone()
        if not stored or stored[0] != _bound_to(model, stored[1]):
            return None
        return Answer.from_bytes(model.plan, stored[1])

    def erasures(self) -> int:
        with self._database.reading() as connection:
            return int(connection.execute("SELECT total(count) FROM erasures").fetchone()[0])

    def keep(self, model: PublicModel, answer: Answer, erasures: int) -> None:
        """Unless visits have been erased since `erasures` was read: the answer may hold traces of them."""
        data = answer.to_bytes()
        with self._database.writing(durably=False) as connection:  # losing it costs only a full request
            connection.execute("DELETE FROM answer")
            row = (_bound_to(model, data), data, erasures)
            connection.execute("INSERT INTO answer SELECT ?, ? FROM erasures WHERE count = ?", row)

    def erase_answer(self) -> None:
        with self._database.writing() as connection:
            connection.execute("DELETE FROM answer")
            connection.execute("UPDATE erasures SET count = count + 1")
        self._database.scrub()

    def close(self) -> None:
        self._database.close()


def _bound_to(model: PublicModel, *fields: object) -> bytes:
    return _checksum(model.digest, model.plan.digest, *fields)


def _checksum(*fields: object) -> bytes:
    digest = hashlib.sha256()
    for field in fields:
        if isinstance(field, bytes):  # damage can change a column's type
            digest.update(len(field).to_bytes(8))
            digest.update(field)
    return digest.digest()
