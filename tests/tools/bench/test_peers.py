from pathlib import Path

import numpy as np
import pytest

from hushmove.core.window import BLOCK, UNKNOWN, WINDOW
from hushmove_server.synthetic import random_model
from hushmove_server.training.network import plaintext_logits, score_scale
from hushmove_tools.bench import peers
from hushmove_tools.bench.parties.network import PLAINTEXT, Network, arrange, one_hots
from hushmove_tools.bench.worker import BenchError, Worker


@pytest.mark.parametrize(("hidden", "history"), [(32, 8), (12, 12)])
def test_the_peers_network_is_the_trained_one(hidden, history):
    weights = random_model(places=30, hidden=hidden, history=history).weights
    random = np.random.default_rng(0)
    rows, slots = random.integers(UNKNOWN, 30, WINDOW), random.integers(48, size=WINDOW)
    assert UNKNOWN in rows
    network, arranged = Network(PLAINTEXT, history, BLOCK, score_scale(history)), arrange(weights)
    window = arranged | one_hots(arranged, rows, slots)
    last_visit = arranged | one_hots(arranged, rows[-1:], slots[-1:]) | network.kept(window)

    expected = pytest.approx(plaintext_logits(weights, rows, slots), abs=1e-6)
    assert network.full(window) == expected
    assert network.step(last_visit) == expected


@pytest.mark.parametrize("peer", peers.PEERS, ids=lambda peer: peer.name)
def test_an_installed_peer_gets_the_logits_right_and_leaves_no_files(peer):
    if not peer.installed:
        pytest.skip(f"`hushmove bench --peers` has not installed {peer.name}")
    package = Path(peers.__file__).parent
    before = set(package.iterdir())
    with peers.start(peer, random_model(places=30, hidden=16).weights) as running:
        for shape in ("step", "full", "step"):
            sample = running.run(shape)
            assert sample.error < 0.05
            assert min(sample.traffic) > 0
    assert set(package.iterdir()) == before


def test_a_failed_install_names_its_log_and_is_not_taken_for_finished(tmp_path, monkeypatch):
    monkeypatch.setattr(peers, "user_cache_path", lambda name: tmp_path)
    peer = peers.Peer("Absent", "1", [["--no-index", str(tmp_path / "absent.whl")]], "Try another.")
    with pytest.raises(BenchError, match=r"could not install Absent; see .*pip\.log.\nTry another"):
        peers.install(peer)
    assert "absent.whl" in (peer.environment / "pip.log").read_text()
    assert not peer.installed


def test_a_party_that_dies_is_reported_with_its_last_words():
    with pytest.raises(BenchError, match=r"status 1.*No module named parties\.absent"), Worker("absent"):
        pass
