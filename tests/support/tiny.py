"""A model so small that a request costs little more than the protocol's own bookkeeping."""

from hushmove import Catalogue, Place
from hushmove.ranker import Ranker
from hushmove_server.model import Model
from hushmove_server.synthetic import random_weights

PLACES = 8


def tiny_model(seed=0):
    """Its places are "0" to "7"."""
    weights = random_weights(PLACES, hidden=4, history=1, place_width=2, time_width=1, seed=seed)
    places = [Place(str(row), f"Place {row}", 40 + row / 100, -74.0, "Cafe") for row in range(PLACES)]
    return Model(weights, Catalogue(places, "America/New_York"), Ranker.default(), 0.0)
