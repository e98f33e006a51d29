"""Makes one private prediction from the visits or location history in FILE."""

import argparse
import hashlib
import json
import os
import sys
from datetime import tzinfo
from pathlib import Path

from hushmove import Client, InputError, Prediction, StateError, UnavailableError, Visit
from hushmove.catalogue import Catalogue
from hushmove.client.arguments import as_profile
from hushmove.stays import MINIMUM, RADIUS
from hushmove_tools.files import Visits, find_zone, printable, read_visits
from hushmove_tools.files.display import describe_place
from hushmove_tools.files.tally import count_of

SOURCES = {
    "step": "Computed privately with the server, from the newest visit",
    "full": "Computed privately with the server, from the whole history",
    "cache": "The server's earlier private answer still holds",
    "device": "Computed on this device alone",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="any file that `hushmove visits` reads")
    parser.add_argument("--profile", type=Path, required=True, metavar="DEVICE_JSON", help="from enrolment")
    parser.add_argument(
        "--state-dir", type=Path, metavar="DIR", help="for tickets and kept state (default: your data folder)"
    )
    parser.add_argument("--top", type=int, default=5, metavar="K", help="how many guesses (default 5)")
    parser.add_argument("--new", action="store_true", help="rank only places not yet visited")
    parser.add_argument(
        "--tz", metavar="ZONE", help="the local zone of times in UTC or with no offset (default: the model's)"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def run(args: argparse.Namespace) -> None:
    if args.top < 1:
        raise InputError("--top must be at least 1.")
    zone = find_zone(args.tz) if args.tz else None
    args.file.stat()  # A mistyped name should not wait for the network.
    with Client(args.profile, args.state_dir or default_state_dir(args.profile)) as client:
        catalogue = client.places or _fetch_places(client)
        found, prediction = _predict(client, catalogue, zone, args)
        if client.places is not catalogue and client.places:
            # The server has a new model, whose places the file's stays must be matched to.
            catalogue = client.places
            found, prediction = _predict(client, catalogue, zone, args)
    found.tally.report()
    if prediction.fallback_reason:
        print(f"Answered on this device alone: {printable(prediction.fallback_reason)}", file=sys.stderr)
    if args.json:
        print(json.dumps(_as_json(prediction), indent=2))
    else:
        _print_guesses(prediction, catalogue, found.visits)


def default_state_dir(profile_path: Path) -> Path:
    """One folder for each enrolment. Its name ignores addresses, which change when a daemon moves."""
    profile = as_profile(profile_path)
    name = hashlib.sha256(f"state folder {profile.app_key} {profile.token}".encode()).hexdigest()[:16]
    return _data_folder() / "hushmove" / "devices" / name


def _data_folder() -> Path:
    # The base install has no platformdirs.
    variable, usual = {
        "win32": ("LOCALAPPDATA", "AppData/Local"),
        "darwin": ("XDG_DATA_HOME", "Library/Application Support"),
    }.get(sys.platform, ("XDG_DATA_HOME", ".local/share"))
    chosen = Path(os.environ.get(variable, ""))
    return chosen if chosen.is_absolute() else Path.home() / usual


def _fetch_places(client: Client) -> Catalogue:
    try:
        return client.fetch_places()
    except (UnavailableError, StateError):
        print("The server's places could not be fetched, so every place is a personal one.", file=sys.stderr)
        return client.places


def _predict(
    client: Client, catalogue: Catalogue, zone: tzinfo | None, args: argparse.Namespace
) -> tuple[Visits, Prediction]:
    found = read_visits(args.file, catalogue, zone)
    if not found.visits:
        found.tally.report()
        raise InputError(
            f"{args.file}: its fixes show no stay of {MINIMUM.seconds // 60} minutes within {RADIUS} m, "
            "so there is nothing to predict from. Export a longer period."
        )
    return found, client.predict(args.top, args.new, visits=found.visits)


def _as_json(prediction: Prediction) -> dict[str, object]:
    return {
        "guesses": [{"place": guess.place, "probability": guess.probability} for guess in prediction.guesses],
        "source": prediction.source,
        "fallback_reason": prediction.fallback_reason,
    }


def _print_guesses(prediction: Prediction, catalogue: Catalogue, visits: list[Visit]) -> None:
    last = visits[-1]
    where = describe_place(last.place, catalogue, visits)
    print(f"After {count_of(len(visits), 'visit')}, the last to {where} on {last.time:%a %Y-%m-%d at %H:%M}:")
    for rank, guess in enumerate(prediction.guesses, 1):
        print(f"{rank:3}. {guess.probability:6.1%}  {describe_place(guess.place, catalogue, visits)}")
    if not prediction.guesses:
        print("  No place is left to suggest.")
    cost = ""
    if traffic := prediction.traffic:
        kilobytes = (traffic.sent + traffic.received) / 1000
        cost = f" ({kilobytes:,.0f} KB, {traffic.round_trips} round trips, {traffic.seconds:.2f} s)"
    print(f"{SOURCES[prediction.source]}{cost}.")
