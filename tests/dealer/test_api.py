import http.client
import json
import ssl
from contextlib import closing
from urllib.parse import quote

import pytest

from hushmove.wire import Refusal
from hushmove_dealer.config import API_KEYS
from hushmove_tools.deployment import Deployment
from hushmove_tools.processes import free_port
from tests.support.callers import BareDevice, refused, saved_model


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    saved_model(folder / "model")
    with Deployment(
        folder / "model", folder, dealer={"api": free_port(), "quota": {"step": 3}}
    ) as deployment:
        yield deployment


def call(deployment, method, path="/v1/devices", body=None, key=None):
    config = deployment.dealer.config
    tls = ssl.create_default_context(cafile=config.key_folder.ca)
    tls.verify_flags |= ssl.VERIFY_X509_STRICT
    headers = {"Authorization": f"Bearer {key or config.key_folder.credentials(API_KEYS)[0]}"}
    with closing(http.client.HTTPSConnection(*config.api, context=tls)) as connection:
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
        response = connection.getresponse()
        return response.status, json.loads(response.read() or "null")


def test_a_backend_enrols_lists_and_revokes(deployment):
    name = "user/7 é?"
    status, answer = call(deployment, "POST", body={"names": [name]})
    assert status == 201
    device = BareDevice(answer["devices"][0] | deployment.server.config.profile_part())
    assert len(device.order(step=5)) == 3
    with refused(Refusal.QUOTA) as caught:
        device.order(step=1)
    assert caught.value.retry_after > 0
    assert call(deployment, "POST", body={"names": [name]})[0] == 409
    assert call(deployment, "DELETE", f"/v1/devices/{quote(name, safe='')}") == (204, None)
    with refused(Refusal.REVOKED):
        device.ticket()
    assert call(deployment, "DELETE", "/v1/devices/nobody")[0] == 404


def test_thousands_are_enrolled_at_once_and_listed_in_pages(deployment):
    enrolled = {device["device"] for device in call(deployment, "POST", body={"count": 2200})[1]["devices"]}
    listed, after = [], ""
    while after is not None:
        _, page = call(deployment, "GET", f"/v1/devices?after={quote(after)}")
        listed += [device["device"] for device in page["devices"]]
        after = page["after"]
    assert len(enrolled) == 2200
    assert enrolled <= set(listed)
    assert len(listed) == len(set(listed))


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"count": 10_001}, 400, "`count`"),
        ({"step_quota": 99}, 400, "`step_quota`"),
        ({"names": ["a\n"]}, 400, "printable"),
        ({"names": ["a"], "count": 1}, 400, "not both"),
        (b"[" * 9999, 400, "JSON"),
        (b" " * (3 << 20), 413, "size"),
    ],
    ids=range(6),
)
def test_a_bad_call_is_told_why(deployment, body, status, cause):
    answer = call(deployment, "POST", body=body)
    assert answer[0] == status
    assert cause in answer[1]["error"]


def test_only_a_current_api_key_is_let_in(deployment):
    keys = deployment.dealer.config.key_folder
    (old,) = keys.credentials(API_KEYS)
    assert call(deployment, "GET", key=json.loads(deployment.profile.read_text())["token"])[0] == 401
    keys.add_credential(API_KEYS)
    keys.retire_credentials(API_KEYS)
    deployment.dealer.reload()
    assert (call(deployment, "GET", key=old)[0], call(deployment, "GET")[0]) == (401, 200)
