"""The app's own file, which holds the profile and the switches. The SDK keeps everything else."""

import json
import os
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from hushmove import InputError, StateError

VERSION = 1
MAX_PROFILE_BYTES = 1_000_000
Profile = dict[str, Any]


@dataclass(frozen=True)
class Settings:
    profile: Profile | None = field(default=None, repr=False)
    collect: bool = False
    cover: bool = False


class Storage:
    def __init__(self, folder: Path) -> None:
        self.state_dir = folder / "state"
        self.demo_state_dir = folder / "demo"
        self._file = folder / "settings.json"

    @property
    def used(self) -> bool:
        """Whether the app has ever run here outside the demo."""
        return self._file.exists() or self.state_dir.exists()

    def load(self) -> Settings:
        try:
            stored = json.loads(self._file.read_bytes())
            if stored["version"] > VERSION:
                raise StateError(f"{self._file} was written by a newer Hushmove. Update the app.")
            return Settings(**stored["settings"])
        except FileNotFoundError:
            return Settings()
        except (ValueError, KeyError, TypeError):
            raise StateError(f"{self._file} is damaged. Enrol again; your visits are kept.") from None

    def save(self, settings: Settings) -> None:
        """Replaces the file in one step. A temporary file is born readable by its owner alone."""
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=self._file.parent)
        try:
            with os.fdopen(descriptor, "w", encoding="utf-8") as file:
                json.dump({"version": VERSION, "settings": asdict(settings)}, file)
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(self._file)
        finally:
            Path(draft).unlink(missing_ok=True)


def read_profile(source: Path | str) -> Profile:
    """The profile in a file or in pasted text. The SDK checks its fields."""
    if isinstance(source, Path):
        with source.open("rb") as file:
            data = file.read(MAX_PROFILE_BYTES + 1)
    else:
        data = source.encode(errors="replace")
    try:
        profile = json.loads(data) if len(data) <= MAX_PROFILE_BYTES else None
    except (ValueError, RecursionError):
        profile = None
    if not isinstance(profile, dict):
        what = source.name if isinstance(source, Path) else "The copied text"
        raise InputError(f"{what} is not a profile. Use the whole of the device.json that you were given.")
    return profile
