from pathlib import Path

import pytest

from hushmove import InputError
from hushmove_dealer.config import DealerConfig
from hushmove_server.config import ServerConfig

GOOD = 'url = "wss://example.org"\nlisten = 8443\nmodel = "m"\ndealers = ["wss://dealer.example.org:8445"]\n'


def parse(text):
    return ServerConfig.parse(text.encode(), Path("/etc/hush/server.toml"))


def test_a_bare_port_is_on_loopback_and_paths_start_at_the_file():
    config = parse("\ufeff" + GOOD.replace("\n", "\r\n") + 'monitor = "[::1]:9443"')
    assert (config.listen, config.monitor) == (("127.0.0.1", 8443), ("::1", 9443))
    assert [config.model, config.database] == [Path("/etc/hush/m"), Path("/etc/hush/spent.sqlite")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD.replace('model = "m"', ""), "`model` is missing"),
        (GOOD + "[limits]\nconections = 3", "`limits.conections` is not a known key"),
        (GOOD + "[limits]\nconnections = 0", "`limits.connections` should be greater than or equal to 1"),
        (GOOD + "[limits]\nflight_seconds = nan", "`limits.flight_seconds`"),
        (GOOD + "workers = true", "`workers` should be a valid integer"),
        (GOOD + "limits = 3", "`limits` must be a table"),
        (GOOD + "monitor = 70000", "`monitor` must be a port"),
        (GOOD.replace("wss://dealer", "ws://dealer"), "`dealers.0` must be a URL"),
        (GOOD + 'database = "mysql://me:hunter2@db/x"', "`database` must be"),
        (GOOD + '[tls]\nkey = "k"', "`tls` has `key` but no `certificate`"),
        (GOOD + "version = 2", "Upgrade"),
        (GOOD + "workers =", "not valid TOML"),
        ("a = " + "[" * 9999, "not TOML"),
    ],
    ids=range(13),
)
def test_an_error_names_the_file_and_the_key_but_no_value(text, message):
    with pytest.raises(InputError, match=r"server\.toml") as caught:
        parse(text)
    assert message in str(caught.value)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("kind", [ServerConfig, DealerConfig])
def test_every_key_is_documented(kind):
    page = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text()
    for key, field in kind.model_fields.items():
        inner = getattr(field.annotation, "model_fields", None)
        for name in [f"{key}.{name}" for name in inner] if inner else [key]:
            assert f"`{name}`" in page
