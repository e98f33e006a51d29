"""Readers for the files that people have. Importing this needs only the base install."""

from hushmove_tools.files.checkins import Checkins, read_checkins
from hushmove_tools.files.clock import find_zone
from hushmove_tools.files.display import printable
from hushmove_tools.files.history import Visits, read_fixes, read_visits
from hushmove_tools.files.places import read_places
from hushmove_tools.files.track import Fixes

__all__ = [
    "Checkins",
    "Fixes",
    "Visits",
    "find_zone",
    "printable",
    "read_checkins",
    "read_fixes",
    "read_places",
    "read_visits",
]
