"""The four fuzzers. An input's first byte picks a target, and the rest edits what that target parses."""

import random
import warnings

from hushmove import HushmoveError
from tests.fuzz import message, model, profile, ticket
from tests.fuzz.edits import Edits

FUZZERS = {
    "message": message.TARGETS,
    "ticket": ticket.TARGETS,
    "profile": profile.TARGETS,
    "model": model.TARGETS,
}


def is_accepted(targets, data):
    """False for a documented error. Any other error, or a warning, escapes."""
    edits = Edits(data)
    with warnings.catch_warnings(action="error"):
        try:
            edits.choose(targets)(edits)
        except HushmoveError:
            return False
    return True


def seeds(number, count):
    """Inputs for the target of that number. The first edits nothing."""
    draws = random.Random(number)
    edits = (draws.randbytes(draws.choice([4, 8, 16, 64, 200])) for _ in range(count - 1))
    return [bytes([number]) + rest for rest in (b"", *edits)]
