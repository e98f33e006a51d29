from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from hushmove import InputError
from hushmove.core import Shape
from hushmove.wire import Refusal, RefusedError
from hushmove_daemon.database import Database
from hushmove_dealer import backup
from hushmove_dealer.config import Quota
from hushmove_dealer.devices import Devices, new_names
from tests.support.callers import refused
from tests.support.engines import ENGINES, new_store
from tests.support.parties import DAY

NOON = 20_000.5 * DAY


@pytest.fixture(params=ENGINES)
def devices(request, tmp_path):
    with closing(Database(new_store(request.param, tmp_path / "dealer"))) as database:
        yield Devices(database, Quota(step=10, full=2))


def take(devices, token, step=0, full=0, now=NOON):
    return tuple(devices.take(token, {Shape.STEP: step, Shape.FULL: full}, now).values())


def test_a_quota_grants_what_is_left_and_starts_again_each_day(devices):
    token = devices.enrol(["a"])["a"]
    assert take(devices, token, 7, 3) == (7, 2)
    assert take(devices, token, 7, 3) == (3, 0)
    token = devices.enrol(["a"], replace=True)["a"]
    with refused(Refusal.QUOTA) as caught:
        take(devices, token, 1, 1)
    assert caught.value.retry_after == DAY // 2
    assert take(devices, token, 99, 99, NOON + DAY) == (10, 2)
    with refused(Refusal.QUOTA):  # at a dealer whose clock lags
        take(devices, token, 1, 1)
    devices.set_quotas(["a"], 12, None)
    assert take(devices, token, 99, 99, NOON + DAY) == (2, 0)


def test_racing_orders_share_one_quota(devices):
    token = devices.enrol(["a"])["a"]

    def steps(_):
        with suppress(RefusedError):
            return take(devices, token, 3)[0]
        return 0

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(steps, range(16))) == 10


def test_enrolling_and_revoking_are_all_or_nothing_and_names_stay_text(devices, tmp_path):
    name = "o'brien\"; DROP TABLE devices; -- é"
    token = devices.enrol([name])[name]
    for names in (["b", name], ["b", "b"], ["b", ""], ["b", "x\0"], ["b", "x" * 129]):
        with pytest.raises(InputError):
            devices.enrol(names)
    with pytest.raises(InputError, match="nobody"):
        devices.revoke([name, "nobody"])
    assert [(device.name, device.revoked) for device in devices] == [(name, False)]
    assert not any(token.encode() in path.read_bytes() for path in tmp_path.iterdir())
    devices.revoke([name])
    with refused(Refusal.REVOKED):
        take(devices, token, 1)
    devices.authenticate(devices.enrol([name], replace=True)[name])
    with refused(Refusal.UNAUTHORISED):
        devices.authenticate(token)


def test_thousands_of_devices_move_between_engines_in_a_backup(devices, tmp_path):
    file = tmp_path / "backup"
    with closing(Database(tmp_path / "first")) as database:
        first = Devices(database, Quota())
        tokens = first.enrol(new_names(2500), step_quota=1)
        revoked, active, *_ = tokens
        first.revoke([revoked])
        backup.back_up(first, file)
    (tmp_path / "cut").write_text("".join(file.read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(InputError, match="damaged"):
        backup.restore(devices, tmp_path / "cut")
    assert backup.restore(devices, file) == 2500
    assert take(devices, tokens[active], 5) == (1, 0)
    devices.revoke([active])
    assert backup.restore(devices, file) == 0
    assert {device.name for device in devices if device.revoked} == {revoked, active}
