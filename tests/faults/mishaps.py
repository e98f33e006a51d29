"""What can befall a deployment. Each mishap leaves the world for its caller to mend."""

import secrets

from hushmove_server.served import ServedModel
from tests.faults.machine import copy_files
from tests.faults.phone import Phone
from tests.faults.service import ROLES
from tests.faults.world import MODELS
from tests.support.parties import DAY

_JUMPS = [3600, DAY, 6 * DAY, 9 * DAY, 400 * DAY]


def _live(world, phone):
    """One more visit, then a prediction, perhaps with a refill between."""
    phone.move()
    if world.chance.random() < 0.2:
        phone.refill()
    phone.predict()


def _some_message(world):
    """Half the time, one of those before the arithmetic, where the stores are written."""
    if world.chance.random() < 0.5:
        return world.chance.choice(["step", "step", "full", "tickets"]), world.chance.choice(
            ["upgrade", "response"]
        )
    return "step", f"flight {world.chance.randint(1, 10)}"


def restored_device(world, phone):
    """It holds a ticket that has been spent since, and the server may have had cause to forget that."""
    backup = phone.back_up()
    meanwhile = world.chance.choice(_WAYS_TO_FORGET)
    world.tally.events[f"restored device, {meanwhile.__name__}".replace("_", " ")] += 1
    meanwhile(world, lambda: _live(world, phone))
    # Backup tools may bring back some of the files, or a database without its log.
    if world.chance.random() < 0.1:
        (backup.folder / "tickets.sqlite3-wal").unlink(missing_ok=True)
    phone.restore(backup, world.chance.choice(["*", "*", "*", "tickets*", "visits*"]))
    phone.move()


def server_unchanged(world, spend):
    spend()


def server_restarted(world, spend):
    spend()
    world.service.kill("server")


def server_restored(world, spend):
    _restore(world, "server", spend, world.chance.choice(["*", "store.sqlite"]))


def server_wiped(world, spend):
    spend()
    world.service.kill("server")
    copy_files(world.new_folder(), world.service.server.folder)


def server_clock_ahead_and_back(world, spend):
    spend()
    for jump in (30 * DAY, -30 * DAY):
        world.clocks["server"].now += jump
        world.service.keep_house()


_WAYS_TO_FORGET = [
    server_unchanged,
    server_restarted,
    server_restored,
    server_wiped,
    server_clock_ahead_and_back,
]


def _restore(world, role, meanwhile, pattern="*"):
    folder = world.service.hosts[role].folder
    world.service.kill(role)
    backup = copy_files(folder, world.new_folder())
    world.service.revive()
    meanwhile()
    world.service.kill(role)
    copy_files(backup, folder, pattern)


def restored_dealer(world, phone):
    def meanwhile():
        world.pass_time(DAY)  # so that the backup lacks the key of the next tickets
        phone.refill()
        _live(world, phone)

    _restore(world, "dealer", meanwhile)


def cloned_device(world, phone):
    """The twin goes its own way, and asks with the same ticket: first, or in the middle of our request."""
    twin = Phone(world, phone.back_up())
    twin.move()
    if world.chance.random() < 0.7:
        world.set_trap(_some_message(world), twin.predict)
    else:
        twin.predict()
    _live(world, phone)


def full_device_disk(world, phone):
    _with_full_disk(world, phone, phone.disk)


def full_server_disk(world, phone):
    _with_full_disk(world, phone, world.service.server.disk)


def full_dealer_disk(world, phone):
    _with_full_disk(world, phone, world.service.dealer.disk)
    phone.refill()


def _with_full_disk(world, phone, disk):
    room = world.chance.choice([0, world.chance.randrange(1 << 14), world.chance.randrange(1 << 18)])
    if world.chance.random() < 0.5:
        disk.fill(room)
    else:
        world.set_trap(_some_message(world), lambda: disk.fill(room))
    _live(world, phone)
    if world.chance.random() < 0.5:
        phone.refill()
        phone.predict()


def clock_ahead(world, phone):
    _jump(world, phone, 1)


def clock_behind(world, phone):
    _jump(world, phone, -1)


def _jump(world, phone, direction):
    parties = world.chance.sample(sorted(world.clocks), world.chance.choice([1, 1, 1, 2, 3]))
    seconds = direction * world.chance.choice(_JUMPS)

    def jump(seconds=seconds):
        for party in parties:
            world.clocks[party].now += seconds
        if world.chance.random() < 0.7:
            world.service.keep_house()

    if world.chance.random() < 0.7:
        jump()
    else:
        world.set_trap(_some_message(world), jump)
    _live(world, phone)
    if world.chance.random() < 0.3:
        jump(-seconds)


def changed_history(world, phone):
    """As many visits as before, or one more, but not the ones that the kept state saw."""
    phone.remove_a_visit()
    phone.move(world.chance.choice([1, 2]))


def new_model_or_key(world, phone):
    service, role = world.service, world.chance.choice(ROLES)
    service.kill(role)
    setattr(service, f"{role}_secret", secrets.token_bytes(32))
    if role == "server":
        service.served = ServedModel(world.chance.choice(MODELS), service.server_secret)
    phone.move()


MISHAPS = [
    *[restored_device] * 4,
    *[cloned_device] * 2,
    *[full_device_disk] * 2,
    full_server_disk,
    full_dealer_disk,
    clock_ahead,
    clock_behind,
    restored_dealer,
    changed_history,
    new_model_or_key,
]
