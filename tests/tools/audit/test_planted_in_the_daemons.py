"""Faults in the derivation of seeds, and in what the SDK and the daemons write down."""

import base64
import logging
import os
from dataclasses import replace

import numpy as np
import pytest

from hushmove import InputError, visits, wire
from hushmove.client import connection
from hushmove.client.daemons import Daemons
from hushmove.core import deal
from hushmove_daemon.keys import derive
from hushmove_dealer import issuer
from hushmove_dealer.recipe import Recipe
from hushmove_server import served
from hushmove_server.synthetic import random_model
from hushmove_tools.audit.canaries import Canaries
from hushmove_tools.audit.live import check_daemons
from hushmove_tools.audit.requests import Subject
from hushmove_tools.audit.seeds import check_seeds

MODEL = random_model(places=24, hidden=4)


def failures(check):
    return {finding.check: finding.detail for finding in check(Subject(MODEL)) if not finding.holds}


def test_seeds_that_ignore_the_models_digest(monkeypatch):
    real = issuer._recipe

    def recipe(key, ticket):
        return replace(real(key, replace(ticket, model_digest=bytes(32), signature=b"")), ticket=ticket)

    monkeypatch.setattr(issuer, "_recipe", recipe)
    assert failures(check_seeds) == {"seeds": "Found: seeds ignore the ticket's model_digest."}


def test_a_tape_dealt_for_any_model(monkeypatch):
    monkeypatch.setattr(
        Recipe, "tape", lambda r, half: deal(half, r.ticket.shape, r.device_seed, r.server_seed)
    )
    assert failures(check_seeds) == {"seeds": "Found: a ticket gets a tape for another model."}


def test_one_w1_for_every_version_of_the_model(monkeypatch):
    monkeypatch.setattr(served, "derive", lambda secret, label, _digest: derive(secret, label))
    assert failures(check_seeds) == {"seeds": "Found: the seed of W1 ignores the model's weights."}


def test_an_sdk_that_logs_its_frames_and_announces_its_count(monkeypatch):
    real_request, real_upgrade = Daemons.request, wire.predict_upgrade

    def request(daemons, model, ready, trail, *rest):
        def upgrade(*args):
            plain = real_upgrade(*args)
            return replace(plain, headers=plain.headers | {"Visits": str(trail.count)})

        monkeypatch.setattr(wire, "predict_upgrade", upgrade)
        return real_request(daemons, model, ready, trail, *rest)

    monkeypatch.setattr(Daemons, "request", request)
    monkeypatch.setattr(connection, "_SILENT", logging.getLogger("websockets.client"))
    found = failures(check_daemons)
    assert found.keys() == {"traffic", "logs"}
    assert "a key in the SDK's log" in found["logs"]
    assert "a share in the SDK's log" in found["logs"]


def test_a_server_that_logs_its_seed_and_an_error_that_quotes_a_visit(monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "from hushmove_daemon.logs import log\n"
        "from hushmove_server.memos import Memos\n"
        "real = Memos.seal\n"
        "Memos.seal = lambda *args: log.info('sealed', key=args[-1].hex()) or real(*args)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)

    def check_time(time):
        if time.tzinfo is None:
            raise InputError(f"{time} has no zone.")

    monkeypatch.setattr(visits, "check_time", check_time)
    assert failures(check_daemons) == {
        "logs": "Found: a visit's time in the SDK's errors and reprs; a seed in the server's log."
    }


SEED = bytes(range(230, 250))


@pytest.mark.parametrize(
    ("write", "kinds"),
    [
        (lambda canaries: f"at {canaries.visits(2)[1].place}", ["a place"]),
        (lambda canaries: f"at {canaries.lat:.4f},{canaries.lon:.6f}", ["a position"]),
        (lambda _: base64.urlsafe_b64encode(SEED).decode(), ["a seed"]),
        (lambda _: SEED.hex().upper()[:20] + "...", ["a seed"]),
        (lambda _: repr(SEED), ["raw bytes"]),
        (lambda _: str(np.arange(-2, 5000)), ["an array of numbers"]),
        (lambda _: repr(np.array([[0.5, -1.25e-9, 3]])), ["an array of numbers"]),
        (lambda _: '{"address": "127.0.0.1:18301", "timestamp": "2027-01-04T11:12:32.555270Z"}', []),
    ],
)
def test_secrets_are_found_as_programs_spell_them(write, kinds):
    canaries = Canaries(MODEL)
    canaries.watch("a seed", SEED)
    assert canaries.found_in(write(canaries)) == kinds
