import json

import pytest

from hushmove import InputError, wire
from hushmove.wire import Profile

GOOD = {
    "version": 1,
    "server": "wss://example.org/hush/",
    "dealer": "wss://[::1]:8444",
    "app_key": "a" * 32,
    "token": "t" * 32,
}


def test_a_profile_gives_urls_and_hides_credentials():
    profile = Profile.from_bytes(b"\xef\xbb\xbf" + json.dumps(GOOD).encode())
    assert Profile.from_json(profile.to_json()) == profile
    upgrade = wire.model_upgrade(profile)
    assert (upgrade.url, upgrade.ca) == ("wss://example.org/hush/v1/model", None)
    assert "aaaa" not in repr(profile) + repr(upgrade)
    assert "tttt" not in repr(profile)


def test_each_credential_goes_to_its_own_daemon():
    profile = Profile.from_json(GOOD)
    assert wire.model_upgrade(profile).headers == {"Authorization": f"Bearer {GOOD['app_key']}"}
    order = wire.Order(bytes(32), 1, 1)
    assert wire.tickets_upgrade(profile, order).headers == {"Authorization": f"Bearer {GOOD['token']}"}


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("version", 2),
        ("version", True),
        ("server", "ws://example.org"),
        ("server", "wss://example.org:99999"),
        ("server", "wss://user@example.org"),
        ("server", "wss://a..b"),
        ("dealer", "wss://[::1"),
        ("dealer", None),
        ("token", "t" * 32 + "\r\nX: y"),
        ("app_key", 7),
        ("server_ca", "no certificate"),
        ("serverca", "misspelt"),
    ],
)
def test_an_error_names_the_key(key, value):
    with pytest.raises(InputError, match=key) as caught:
        Profile.from_json(GOOD | {key: value})
    assert "tttt" not in str(caught.value)


@pytest.mark.parametrize("data", [b"", b"[]", b"\xff", b"[" * 60_000, b" " * 70_000], ids=len)
def test_other_files_are_refused(data):
    with pytest.raises(InputError, match=r"device\.json"):
        Profile.from_bytes(data)
