"""Each fault is patched into the real core. None of them changes an answer, so only the audit can tell."""

import re
from collections import Counter

import numpy as np
import pytest

from hushmove.core import simulation, weights
from hushmove.core.gates.linear import Layers
from hushmove.core.party import Party
from hushmove.core.plan import EMBEDDING_SCALE
from hushmove.core.reader import Reader
from hushmove.core.ring import low
from hushmove_server.synthetic import random_model
from hushmove_server.training.network import plaintext_logits
from hushmove_tools.audit.guessing import check_histories, check_models, check_nearest_embedding
from hushmove_tools.audit.lengths import check_lengths
from hushmove_tools.audit.requests import Subject
from hushmove_tools.audit.reuse import check_reuse
from hushmove_tools.audit.uniformity import check_uniformity

MODEL = random_model(places=24, hidden=4)


def failures(check):
    """The details of what `check` finds wrong, once the faulty protocol is seen to answer rightly."""
    subject = Subject(MODEL)
    history = subject.wanderer(14)
    _, step = subject.full_then_step(history)
    expected = plaintext_logits(MODEL.weights, *history)
    np.testing.assert_allclose(step.transcript.outcome.logits, expected, atol=0.02)
    return {finding.check: finding.detail for finding in check(subject) if not finding.holds}


def spoil_masks(monkeypatch, spoil):
    """Every role draws `spoil(label, mask, bits)` in place of each mask."""
    real = Party._draw
    monkeypatch.setattr(
        Party,
        "_draw",
        lambda party, owner, label, dims, bits: spoil(label, real(party, owner, label, dims, bits), bits),
    )


def test_a_mask_reused_by_every_gru_step(monkeypatch):
    real = weights.draw
    monkeypatch.setattr(
        "hushmove.core.party.draw",
        lambda seed, label, *size: real(seed, re.sub(r"gru\d", "gru", label), *size),
    )
    assert "gru1.reset (full request)" in failures(check_reuse)["mask_reuse"]


def test_a_mask_of_one_byte_reused(monkeypatch):
    real = weights.draw
    monkeypatch.setattr(
        "hushmove.core.party.draw",
        lambda seed, label, *size: real(
            seed, label.replace("mask:input.continues", "mask:input.state"), *size
        ),
    )
    assert failures(check_reuse) == {"mask_reuse": "Drawn before: the mask for input.continues (step)."}


def test_a_layers_input_mask_reused_for_its_next_input(monkeypatch):
    real = Layers.apply

    def forgetful(layers, name, inputs):
        layers._used = Counter()
        return real(layers, name, inputs)

    monkeypatch.setattr(Layers, "apply", forgetful)
    assert "the input mask for" in failures(check_reuse)["mask_reuse"]


def test_masks_reused_by_a_retry(monkeypatch):
    real, seeds = simulation.Simulation.step, {}

    def same_ticket_for_the_same_memo(self, earlier, row, slot):
        ticket = iter(
            seeds.setdefault(earlier.device_seed, np.random.default_rng().bytes(64))[i::2] for i in (0, 1)
        )
        with monkeypatch.context() as patch:
            patch.setattr(simulation.secrets, "token_bytes", lambda _size: next(ticket))
            return real(self, earlier, row, slot)

    monkeypatch.setattr(simulation.Simulation, "step", same_ticket_for_the_same_memo)
    assert "(retried step)" in failures(check_reuse)["mask_reuse"]


def test_a_blind_left_out(monkeypatch):
    monkeypatch.setattr(weights, "_blind", lambda _layer, product, _seed: np.zeros_like(product))
    assert "the blind for" in failures(check_reuse)["mask_reuse"]


@pytest.fixture(scope="module")
def top_bits_bare():
    """Two masks lack their top bit. They share one run, since this is the slowest check."""
    spoilt = "mask:input.continues", "mask:kept.rest"
    with pytest.MonkeyPatch.context() as monkeypatch:
        spoil_masks(monkeypatch, lambda label, mask, bits: low(mask, bits - 1) if label in spoilt else mask)
        return failures(check_uniformity)


def test_an_unmasked_spare_bit(top_bits_bare):
    # A step's first message has a byte with one real bit, `input.continues`, and seven spare ones.
    assert top_bits_bare["wire"] == "Not uniform: message 1 (step); message 1 (retried step)."


def test_a_mask_one_bit_short(top_bits_bare):
    # The wire does not show this one, since the shares under the mask are uniform themselves.
    assert "kept.rest, less its own mask" in top_bits_bare["server_view"]
    assert "kept.rest, less its own mask" in top_bits_bare["device_view"]
    assert "mask for kept.rest" in top_bits_bare["mask_width"]


@pytest.fixture
def float_masks(monkeypatch):
    """The embeddings are hidden by numbers from [0, 1), as in the patent."""
    spoil_masks(
        monkeypatch,
        lambda label, mask, _: low(mask, EMBEDDING_SCALE) if label == "mask:input.embedding" else mask,
    )


@pytest.mark.usefixtures("float_masks")
def test_float_masks_give_the_places_away():
    assert re.search(r"named 4\d\d of 440 places", failures(check_nearest_embedding)["nearest_embedding"])


@pytest.mark.usefixtures("float_masks")
def test_float_masks_let_the_classifier_tell_histories_apart():
    assert "right 40 times in 40" in failures(check_histories)["histories"]


def test_a_length_that_depends_on_the_history(monkeypatch):
    real_ask = simulation.ask

    def ask_with_a_byte_for_each_visit(plan, seed, prepared, query, earlier):
        exchange = real_ask(plan, seed, prepared, query, earlier)
        exchange.first += bytes(int(query.real.sum()))
        return exchange

    monkeypatch.setattr(simulation, "ask", ask_with_a_byte_for_each_visit)
    monkeypatch.setattr(Reader, "finish", lambda _reader: None)
    assert re.search(r"full: \d+ different patterns; step: always", failures(check_lengths)["lengths"])


def test_a_short_mask_on_the_dealers_half(monkeypatch):
    real = weights._device_half
    monkeypatch.setattr(weights, "_device_half", lambda *of: (chunk & 0xFFFFFF for chunk in real(*of)))
    assert "right 40 times in 40" in failures(check_models)["models"]
