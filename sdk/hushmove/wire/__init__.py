"""What a device and the daemons say to each other around the arithmetic. No I/O; see docs/wire.md."""

from hushmove.wire.bundle import BUNDLE_LIMIT, Bundle
from hushmove.wire.endpoints import (
    MEMO_HEADER,
    MODEL_PATH,
    PREDICT_PATH,
    TICKET_HEADER,
    TICKETS_PATH,
    Order,
    Upgrade,
    model_upgrade,
    predict_upgrade,
    read_memo,
    tickets_upgrade,
)
from hushmove.wire.profile import Profile
from hushmove.wire.refusals import Refusal, RefusedError
from hushmove.wire.tickets import (
    BATCH_LIMIT,
    MOST_PER_SHAPE,
    SeededTicket,
    Ticket,
    day_of,
    pack_batch,
    unpack_batch,
)

__all__ = [
    "BATCH_LIMIT",
    "BUNDLE_LIMIT",
    "MEMO_HEADER",
    "MODEL_PATH",
    "MOST_PER_SHAPE",
    "PREDICT_PATH",
    "TICKETS_PATH",
    "TICKET_HEADER",
    "Bundle",
    "Order",
    "Profile",
    "Refusal",
    "RefusedError",
    "SeededTicket",
    "Ticket",
    "Upgrade",
    "day_of",
    "model_upgrade",
    "pack_batch",
    "predict_upgrade",
    "read_memo",
    "tickets_upgrade",
    "unpack_batch",
]
