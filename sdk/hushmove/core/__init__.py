"""The protocol, with no I/O. `network` is the program; `roles` runs it as device, server or dealer."""

from hushmove.core.link import Exchange
from hushmove.core.plan import Plan, Shape
from hushmove.core.query import Query
from hushmove.core.roles import ask, deal, kept_key, serve
from hushmove.core.weights import DealerHalf, ServerWeights, prepare

__all__ = [
    "DealerHalf",
    "Exchange",
    "Plan",
    "Query",
    "ServerWeights",
    "Shape",
    "ask",
    "deal",
    "kept_key",
    "prepare",
    "serve",
]
