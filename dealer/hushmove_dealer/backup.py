"""A backup of the dealer: its devices, one JSON object a line, from either engine and for either engine.

Epoch salts are left out on purpose. A key that a backup holds cannot be erased.
"""

import json
from pathlib import Path

import pydantic

from hushmove import InputError
from hushmove_daemon.keys import write_file
from hushmove_dealer.devices import Device, Devices

VERSION = 1
_FORMAT = "hushmove devices"


def back_up(devices: Devices, path: Path) -> int:
    lines = [json.dumps(vars(device)) for device in devices]
    head = json.dumps({"format": _FORMAT, "version": VERSION, "devices": len(lines)})
    write_file(path, "\n".join([head, *lines, ""]).encode())
    return len(lines)


def restore(devices: Devices, path: Path) -> int:
    """Adds the devices that the store lacks, all or none. It undoes no revocation that the store knows."""
    reader = pydantic.TypeAdapter(Device)
    with path.open("rb") as lines:
        try:
            head = json.loads(lines.readline(1000))
            if head["format"] == _FORMAT and head["version"] > VERSION:
                raise InputError(f"{path} is from a later release. Upgrade Hushmove.")
            saved = [reader.validate_json(line) for line in lines if line.strip()]
            is_whole = head["format"] == _FORMAT and head["devices"] == len(saved)
        except (json.JSONDecodeError, UnicodeError, pydantic.ValidationError, LookupError, TypeError):
            is_whole = False
    if not is_whole:
        raise InputError(f"{path} is damaged, or is not from `hushmove dealer backup`.")
    known = {device.name for device in devices}
    missing = [device for device in saved if device.name not in known]
    devices.add(missing)
    return len(missing)
