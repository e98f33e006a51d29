"""A run is one blow at one message, and then one mishap. The seed decides all but the secrets.

Consecutive seeds walk through every pair of message and blow. The messages are not listed here: they are
the ones that a rehearsal with no fault sends.
"""

import traceback
from functools import cache
from itertools import product

from tests.faults.mishaps import MISHAPS
from tests.faults.phone import Phone
from tests.faults.stream import CutError
from tests.faults.world import Tally, World

BLOWS = ("cut", "kill device", "kill server", "kill dealer")
_HISTORY_LENGTHS = [1, 2, 8, 9, 10, 19, 37, 99, 109, 125]  # on both sides of a block's and the window's end


@cache
def messages():
    tally = Tally()
    for pushes in (True, False):
        with World(0, tally) as world:
            world.pushes, phone = pushes, Phone(world)
            for _ in range(2):
                phone.move()
                phone.recover()
    return list(tally.messages)


@cache
def targets():
    return list(product(messages(), BLOWS))


def run(seed, tally):
    """Raises BrokenRuleError, or whatever undocumented error the product raised."""
    message, blow = targets()[seed % len(targets())]
    with World(seed, tally) as world:
        phone = Phone(world)
        phone.move(world.chance.choice(_HISTORY_LENGTHS))
        _strike(world, phone, message, blow)
        _mend_and_check(world)
        mishap = world.chance.choice(MISHAPS)
        tally.events[mishap.__name__.replace("_", " ")] += 1
        mishap(world, phone)
        _mend_and_check(world)


def attempt(seed):
    """The run's tally, and its traceback if it failed."""
    tally = Tally()
    try:
        run(seed, tally)
    except Exception:
        return tally, traceback.format_exc()
    return tally, None


def _strike(world, phone, message, blow):
    connection, name = message
    world.pushes = name == "push" or (world.pushes and name not in ("miss", "tape"))
    if connection == "step":
        phone.recover()
        phone.move()

    def spring():
        world.tally.blows[message, blow] += 1
        if blow == "cut":
            raise CutError
        if blow == "kill device":
            phone.kill()
        world.service.kill(blow.removeprefix("kill "))
        if world.chance.random() < 0.5:  # back before the device has noticed
            world.service.revive()

    world.set_trap(message, spring)
    if connection in ("model", "tickets") and world.chance.random() < 0.5:
        phone.refill()
    else:
        phone.predict()


def _mend_and_check(world):
    world.mend()
    for phone in world.phones:
        if world.chance.random() < 0.3:
            phone.move()
        phone.recover()
