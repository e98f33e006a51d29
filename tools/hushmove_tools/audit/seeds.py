"""Seeds come from the whole signed ticket, and W1 from the whole model, in the daemons' own code.

With seeds from a ticket's id alone, a server could get two tapes for one mask r, under two different W2,
and subtract them to find r.
"""

import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import fields, replace
from pathlib import Path

from hushmove.core import Shape
from hushmove.core.ring import SEED_SIZE
from hushmove.wire import Bundle, Order, RefusedError, Ticket
from hushmove_daemon.database import Database
from hushmove_daemon.link import Offer
from hushmove_dealer.config import Quota
from hushmove_dealer.devices import Devices
from hushmove_dealer.issuer import Issuer
from hushmove_dealer.offers import Offers
from hushmove_dealer.salts import EpochSalts
from hushmove_server.admission import Admission
from hushmove_server.model import Model
from hushmove_server.served import ServedModel
from hushmove_server.spent import SpentSet
from hushmove_tools.audit.finding import Finding, some_of
from hushmove_tools.audit.requests import Subject

_CLAIM = "Seeds depend on the whole signed ticket, and on the version of the model."
_SIGNED = [field.name for field in fields(Ticket) if field.name != "signature"]


def issuer_on(database: Database, secret: bytes, offers: Offers | None = None) -> Issuer:
    return Issuer(secret, Devices(database, Quota()), EpochSalts(database), offers or Offers(), ticket_days=7)


def check_seeds(subject: Subject) -> list[Finding]:
    model, secret = subject.model, secrets.token_bytes(SEED_SIZE)
    retrained = model.weights | {"output_weight": -model.weights["output_weight"]}
    served = ServedModel(model, secret)
    successor = ServedModel(Model(retrained, model.catalogue, model.ranker, model.measured_error), secret)
    elsewhere = ServedModel(model, secrets.token_bytes(SEED_SIZE))

    with tempfile.TemporaryDirectory() as folder, closing(Database(Path(folder, "both.sqlite"))) as database:
        offer = Admission(SpentSet(database), [served]).offer()
        faults = list(_ticket_faults(database, offer, served, successor))
    for other, cause in ((successor, "the model's weights"), (elsewhere, "the server's secret")):
        if Bundle.from_bytes(other.bundle).weight_seed == Bundle.from_bytes(served.bundle).weight_seed:
            faults.append(f"the seed of W1 ignores {cause}")
    if faults:
        return [Finding("seeds", _CLAIM, False, f"Found: {some_of(faults)}.")]
    detail = (
        f"A change to any of a ticket's {len(_SIGNED)} fields, or to the weights, gives new seeds or none."
    )
    return [Finding("seeds", _CLAIM, True, detail)]


def _ticket_faults(
    database: Database, offer: Offer, served: ServedModel, other: ServedModel
) -> Iterator[str]:
    offers = Offers()
    offers.accept("replica", offer, [served.dealer_half()])
    issuer = issuer_on(database, secrets.token_bytes(SEED_SIZE), offers)
    (token,) = Devices(database, Quota()).enrol(["audit"]).values()
    ticket = issuer.issue(token, Order(served.digest, step=1, full=0))[0].ticket

    def seeds(of: Ticket) -> set[bytes]:
        recipe = issuer.recipe(of)
        return {recipe.device_seed, recipe.server_seed}

    if len(seeds(ticket)) < 2:
        yield "the server's seed is the device's"
    for name in _SIGNED:
        altered = replace(ticket, **{name: _another(getattr(ticket, name))})  # type: ignore[arg-type]
        signed = issuer.signed(altered)
        if not _refuses(seeds, altered):
            yield f"the signature leaves out the ticket's {name}"
        if not _refuses(seeds, signed) and seeds(signed) & seeds(ticket):
            yield f"seeds ignore the ticket's {name}"
    if not _refuses(lambda of: issuer.recipe(of).tape(other.dealer_half()), ticket):
        yield "a ticket gets a tape for another model"


def _refuses(attempt: Callable[[Ticket], object], ticket: Ticket) -> bool:
    try:
        attempt(ticket)
    except RefusedError:
        return True
    return False


def _another(value: Shape | int | bytes) -> Shape | int | bytes:
    if isinstance(value, Shape):
        return next(shape for shape in Shape if shape is not value)
    return value + 1 if isinstance(value, int) else value[:-1] + bytes([value[-1] ^ 1])
