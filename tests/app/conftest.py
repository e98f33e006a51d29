import json
import os
import shutil
from functools import partial

import pytest

from hushmove import Catalogue, Place
from hushmove.ranker import Ranker
from hushmove_server.model import Model
from hushmove_server.synthetic import random_weights
from hushmove_tools.bench.relay import Relay
from hushmove_tools.deployment import Deployment
from tests.app.town import NAMES, position
from tests.app.window import TOOLS, AppWindow, virtual_display


@pytest.fixture(scope="package")
def display():
    if missing := [tool for tool in TOOLS if not shutil.which(tool)]:
        refuse = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        refuse(f"driving the app's window needs {', '.join(missing)}")
    with virtual_display() as name:
        yield name


@pytest.fixture
def launch(display, tmp_path):
    """Opens the app with `tmp_path` as the user's home."""
    return partial(AppWindow, display, tmp_path)


@pytest.fixture(scope="package")
def deployment(display, tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    places = [Place(str(row), name, *position(row), "Landmark") for row, name in enumerate(NAMES)]
    weights = random_weights(len(places), hidden=4, history=1, place_width=2, time_width=1)
    Model(weights, Catalogue(places, "America/New_York"), Ranker.default(), 0.0).save(folder / "model")
    with Deployment(folder / "model", folder / "daemons") as running:
        yield running


@pytest.fixture
def relay():
    with Relay() as running:
        yield running


@pytest.fixture
def profile(deployment, relay, tmp_path):
    """A new device's profile, whose traffic with the server goes through `relay`."""
    path = tmp_path / "device.json"
    path.write_text(json.dumps(relay.route(deployment.enrol()[0])))
    return path
