"""What the program that starts the app lends to it."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hushmove import Catalogue, Place, Visit
from hushmove_app.location import LocationFactory


class Demo(NamedTuple):
    """A running deployment for a simulated city, and one resident's visits up to now."""

    profile: Path
    visits: Sequence[Visit]


class Replay(NamedTuple):
    """The visits in a history file, and what the user should know of the records left out."""

    visits: Sequence[Visit]
    remark: str


@dataclass(frozen=True)
class Host:
    """A phone lends its location; a desktop lends its files and the demo."""

    folder: Path
    location: LocationFactory | None = None
    read_history: Callable[[Path, Catalogue, Sequence[Place]], Replay] | None = None
    demo: Callable[[], AbstractContextManager[Demo]] | None = None
    """If given, the app opens in the demo."""
    profile_file: Path | None = None
    """To enrol with at the start."""
    history_file: Path | None = None
    """To replay at the start."""
