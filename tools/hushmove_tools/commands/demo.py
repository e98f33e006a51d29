"""Runs a dealer, a server and a device on this machine, over TLS, for one person in a simulated city."""

import argparse
import tempfile
from pathlib import Path

from hushmove import Catalogue, Client, Prediction, Traffic, UnavailableError, Visit
from hushmove_tools import city
from hushmove_tools.deployment import Deployment

RECENT = 6


def configure(parser: argparse.ArgumentParser) -> None:
    """The demo takes no options."""


def run(args: argparse.Namespace) -> None:
    *earlier, latest = visits = city.resident()
    print(f"{city.NAME}: every place and person here is invented.")
    print("Starting a dealer and a server on loopback, with TLS 1.3 ...", flush=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        Deployment(city.MODEL, Path(folder, "daemons")) as deployment,
        Client(deployment.profile, Path(folder, "device")) as client,
    ):
        client.refill()
        deployment.wait_for_tapes()
        client.add(*earlier)
        full = _traffic(client.predict())
        client.add(latest)
        prediction = client.predict(top=5)
        step, places = _traffic(prediction), client.places

    _show_visits(visits, places)
    print("\nWhere next? Only the device learns this:")
    for rank, guess in enumerate(prediction.guesses, 1):
        print(f"  {rank}. {guess.probability:6.1%}  {_name(guess.place, places)}")
    print("\nWhat it cost, connecting included:")
    _show_cost("whole history", full)
    _show_cost("one new visit", step)
    print("\nWhat the server saw: each request began like this, and the rest is just as random.")
    print(f"  whole history  {full.glimpse[:24].hex(' ', 4)} ...")
    print(f"  one new visit  {step.glimpse[:24].hex(' ', 4)} ...")


def _traffic(prediction: Prediction) -> Traffic:
    if prediction.traffic is None:
        raise UnavailableError(f"The server took no part. {prediction.fallback_reason}")
    return prediction.traffic


def _show_visits(visits: list[Visit], places: Catalogue) -> None:
    print(f"\nOne resident's latest visits, of {len(visits)} on their device:")
    for visit in visits[-RECENT:]:
        print(f"  {visit.time:%a %H:%M}  {_name(visit.place, places)}")


def _show_cost(label: str, traffic: Traffic) -> None:
    kilobytes, milliseconds = (traffic.sent + traffic.received) / 1000, 1000 * traffic.seconds
    print(f"  {label}  {traffic.round_trips:2} round trips  {kilobytes:4.0f} KB  {milliseconds:4.0f} ms")


def _name(place_id: str, places: Catalogue) -> str:
    place = places.get(place_id)
    return f"{place.name} ({place.category})" if place else f"{place_id} (a personal place)"
