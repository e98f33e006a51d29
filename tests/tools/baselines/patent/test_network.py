import random

import numpy as np
import pytest

from hushmove_server.synthetic import random_model
from hushmove_server.training.network import plaintext_logits
from hushmove_tools.audit.nearest import recover_places
from hushmove_tools.baselines.patent.network import request
from hushmove_tools.baselines.patent.protocols import Placement

PLACES = 60


@pytest.fixture(scope="module")
def weights():
    return random_model(PLACES).weights


def requested(weights, visits, placement, lowest_row=-1):
    generator = np.random.default_rng(visits)
    rows, slots = generator.integers(lowest_row, PLACES, visits), generator.integers(48, size=visits)
    done = request(weights, rows, slots, placement, random.Random(visits).randbytes)
    return done, np.abs(done.logits - plaintext_logits(weights, rows, slots)).max()


@pytest.mark.parametrize("visits", [1, 2, 9, 10, 11, 100, 101, 110, 111, 237])
def test_r8_matches_plaintext(weights, visits):
    _, error = requested(weights, visits, Placement.AFTER_EVERY_STEP)
    assert error < 1e-6


def test_r7_is_right_in_everything_but_attention(weights):
    output = weights["output_weight"].copy()
    output[:, weights["current.weight_hh"].shape[1] :] = 0
    _, without_context = requested(weights | {"output_weight": output}, 37, Placement.AFTER_MUL_TO_ADD)
    _, with_context = requested(weights, 37, Placement.AFTER_MUL_TO_ADD)
    assert without_context < 1e-6
    assert not with_context < 0.02


def test_r0_overflows(weights):
    done, _ = requested(weights, 37, Placement.NOWHERE)
    assert not np.isfinite(done.logits).any()


@pytest.mark.parametrize("placement", Placement)
def test_the_server_reads_every_place_off_the_wire(weights, placement):
    done, _ = requested(weights, 125, placement, lowest_row=0)
    table, sent = weights["place_embedding"], b"".join(done.messages[0::2])
    assert all(vector.tobytes() in sent for vector in done.overheard[:, -1])
    assert recover_places(done.overheard[0, :, : table.shape[1]], table, done.rows).found == 105
