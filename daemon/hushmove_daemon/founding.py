"""`init` for either party: a folder with a configuration, fresh keys, and the one file to hand over."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from hushmove import InputError
from hushmove_daemon.certificates import create_authority, renew_identity
from hushmove_daemon.config import VERSION, DaemonConfig
from hushmove_daemon.keys import write_file

Config = TypeVar("Config", bound=DaemonConfig)


def found(
    kind: type[Config], role: str, directory: Path, settings: Mapping[str, Any], credentials: str
) -> Config:
    """Checks the settings before it writes anything, and never replaces keys."""
    path = directory / f"{role}.toml"
    if path.exists():
        raise InputError(
            f"{path} exists already. Choose another folder: new keys would lock its devices out."
        )
    text = f"# Every key is described in docs/configuration.md.\n{to_toml({'version': VERSION, **settings})}"
    data = text.encode(errors="surrogateescape")
    config = kind.parse(data, path)
    keys = config.key_folder
    if keys.ca.exists():
        raise InputError(f"{keys.path} holds keys already. Choose another folder, or remove it if unused.")
    directory.mkdir(parents=True, exist_ok=True)
    keys.path.mkdir(0o700, exist_ok=True)
    keys.rotate_secret()
    keys.add_credential(credentials)
    create_authority(keys, role)
    renew_identity(keys, config.hosts)
    write_file(directory / f"{role}-ca.pem", keys.ca.read_bytes(), 0o644)
    write_file(path, data)  # private, as `database` may hold a password
    return config


def to_toml(settings: Mapping[str, Any]) -> str:
    """JSON's strings, numbers and lists are also TOML's, and that is all that settings hold."""
    tables = {key: value for key, value in settings.items() if isinstance(value, Mapping)}
    values = {key: value for key, value in settings.items() if key not in tables and value is not None}
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items()]
    return "".join(lines + [f"\n[{name}]\n{to_toml(table)}" for name, table in tables.items()])
