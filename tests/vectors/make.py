"""Writes docs/vectors/v1.json. Run `python -m tests.vectors.make` when the protocol's version changes."""

import base64
import json
from pathlib import Path
from unittest import mock

from hushmove.core import Shape, party, prepare, ring, tables
from hushmove.core.plan import PROTOCOL_VERSION
from hushmove.core.simulation import Simulation
from hushmove.core.window import UNKNOWN
from hushmove.wire import Bundle, SeededTicket, Ticket, pack_batch
from hushmove_server.model import Model
from hushmove_server.synthetic import random_model, random_weights

PATH = Path(__file__).parents[2] / "docs" / "vectors" / f"v{PROTOCOL_VERSION}.json"


def text(data):
    return base64.b64encode(data).decode()


def requests(simulation):
    """A full request on nine visits, a step within their block, and a step that starts the next."""
    rows, slots = (
        [0, 10, UNKNOWN, 3, 3, 7, UNKNOWN, 8, 1, 9, UNKNOWN],
        [8, 9, 13, 18, 22, 32, 40, 47, 0, 8, 12],
    )
    request = None
    for count in (9, 10, 11):
        with mock.patch.object(party, "draw", wraps=ring.draw) as draws:
            if request:
                request = simulation.step(request, rows[count - 1], slots[count - 1])
            else:
                request = simulation.full(rows[:count], slots[:count])
        shape, seed = Shape.FULL if count == 9 else Shape.STEP, request.device_seed
        sizes = {
            label: ring.byte_count(*size) for (by, label, *size), _ in draws.call_args_list if by == seed
        }
        yield {
            "shape": shape,
            "rows": rows[:count],
            "slots": slots[:count],
            "seed": text(seed),
            "prepared": text(prepare(simulation.plan, simulation.weight_seed, [(shape, seed)])[0]),
            "draws": sizes,
            "messages": [text(message) for message in request.messages],
            "logits": request.outcome.logits.tolist(),
        }


def refused(kind, good):
    changes = {"truncated": good[:-1], "a trailing byte": good + b"\0", "a later version": b"\2" + good[1:]}
    return [{"kind": kind, "fault": fault, "data": text(data)} for fault, data in changes.items()]


def vectors():
    known = random_model(places=11, hidden=1)
    weights = random_weights(places=11, hidden=3, history=2, place_width=5, time_width=2)
    model = Model(weights, known.catalogue, known.ranker, 0.0)
    simulation = Simulation(model.plan, model.layers)
    parts = {name: getattr(model, name).to_json() for name in ("plan", "catalogue", "ranker")}
    bundle = Bundle.pack(simulation.half.digest, simulation.weight_seed, **parts).to_bytes()
    names = (bytes([number] * size) for number, size in enumerate((16, 8, 8), 1))
    ticket = Ticket(Shape.FULL, 21000, *names, model.plan.digest, simulation.half.digest, bytes(64))
    seeded = SeededTicket(ticket, bytes(range(32)))
    runs = list(requests(simulation))
    reply = base64.b64decode(runs[0]["messages"][1])
    return {
        "version": PROTOCOL_VERSION,
        "tables_digest": text(tables.digest()),
        "plan": model.plan.to_json(),
        "plan_digest": text(model.plan.digest),
        "draw": {"seed": text(bytes(32)), "label": "example", "bits": 20}
        | {"values": ring.draw(bytes(32), "example", (4,), 20).tolist()},
        "bundle": text(bundle),
        "batch": {"data": text(pack_batch([seeded])), "shape": "full", "expires": 21000}
        | {"ticket": text(ticket.to_bytes()), "seed": text(seeded.seed)},
        "requests": runs,
        "refused": [
            *refused("bundle", bundle),
            *refused("batch", pack_batch([seeded])),
            {"kind": "batch", "fault": "one ticket twice", "data": text(pack_batch([seeded, seeded]))},
            *refused("ticket", ticket.to_bytes()),
            *refused("first reply", reply)[:2],
        ],
    }


if __name__ == "__main__":
    PATH.write_text(json.dumps(vectors(), indent=1) + "\n")
