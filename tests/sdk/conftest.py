import pytest

from hushmove import Client
from hushmove_server.synthetic import random_model
from hushmove_tools.deployment import Deployment


@pytest.fixture(scope="session")
def model():
    return random_model(places=40, hidden=16)


@pytest.fixture(scope="session")
def deployment(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdk")
    model.save(folder / "model")
    with Deployment(folder / "model", folder / "daemons") as running:
        yield running


@pytest.fixture
def client(deployment, tmp_path):
    with Client(deployment.profile, tmp_path / "state") as client:
        yield client
