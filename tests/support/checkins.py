"""Small tables of check-ins from the simulated town."""

from hushmove_tools.city import population
from hushmove_tools.city.__main__ import write_checkins
from hushmove_tools.files import read_checkins


def town_table(folder, people, days):
    path = folder / "checkins.csv"
    write_checkins(path, population(people, days))
    return path


def town_frame(folder, people, days):
    return read_checkins(town_table(folder, people, days)).frame
