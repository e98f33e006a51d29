"""Readers for the files that people have. Importing this needs only the base install."""

from hushmove_tools.files.checkins import Checkins, read_checkins
from hushmove_tools.files.clock import find_zone

__all__ = ["Checkins", "find_zone", "read_checkins"]
