"""Trains the simulated town's model again, or writes its check-ins as a table to try `hushmove train` on."""

import argparse
import csv
import tempfile
from collections.abc import Iterable
from pathlib import Path

from hushmove import Place, Visit
from hushmove_tools import cli
from hushmove_tools.city import MODEL, population
from hushmove_tools.city.town import Town


def write_checkins(path: Path, people: Iterable[tuple[str, list[Visit]]]) -> None:
    places = {venue.place.id: venue.place for venue in Town().venues}
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["user", "place", "time", "lat", "lon", "name", "category"])
        for user, visits in people:
            for visit in visits:
                place = places.get(visit.place) or Place(visit.place, lat=visit.lat, lon=visit.lon)
                table.writerow(
                    [user, place.id, visit.time.isoformat(), place.lat, place.lon, place.name, place.category]
                )


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m hushmove_tools.city", description=__doc__)
    parser.add_argument("--checkins", type=Path, metavar="CSV", help="write the table here, and do not train")
    if path := parser.parse_args().checkins:
        write_checkins(path, population())
        return 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "checkins.csv")
        write_checkins(path, population())
        return cli.main(["train", str(path), "--out", str(MODEL), "--holdout", "0.2"])


if __name__ == "__main__":
    raise SystemExit(main())
