import numpy as np
import pytest

from hushmove_server.synthetic import random_model
from hushmove_server.training.network import plaintext_logits
from hushmove_tools.baselines.patent.comparison import OURS, PLAINTEXT, Case, compare
from hushmove_tools.cli import main


@pytest.fixture(scope="module")
def model():
    return random_model(places=30)


@pytest.fixture
def command(model, tmp_path, capsys):
    def run(visits, *options):
        model.save(tmp_path / "model")
        lines = (f"ada,{index % 30},2026-06-{index + 1:02}T08:00:00-04:00\n" for index in range(visits))
        (tmp_path / "checkins.csv").write_text("user,place,time\n" + "".join(lines))
        status = main(["baselines", str(tmp_path / "model"), str(tmp_path / "checkins.csv"), *options])
        return status, *capsys.readouterr()

    return run


def test_scores_hits_misses_and_overflows(model):
    rows, slots = np.array([3, -1, 7, 9]), np.array([8, 9, 12, 30])
    ranked = np.argsort(-plaintext_logits(model.weights, rows, slots))
    cases = [Case(rows, slots, target) for target in (ranked[0], ranked[4], ranked[5], -1)]
    results = {result.protocol: result for result in compare(model, cases)}
    for name in (PLAINTEXT, "R-8"):
        assert (results[name].top1, results[name].top5, results[name].same_top1) == (0.25, 0.5, 1)
    assert (results["R-0"].top5, results["R-0"].logit_error) == (0, np.inf)
    assert results[OURS].logit_error < 0.02
    assert results[OURS].bytes < results["R-0"].bytes < results["R-7"].bytes < results["R-8"].bytes
    assert results["R-7"].places_read == 1


def test_command_prints_a_row_for_each_protocol(command):
    status, out, _ = command(3)
    assert status == 0
    assert out.startswith("Cases: 2, from all users")
    names = [line.split("|")[1].strip() for line in out.splitlines()[4:]]
    assert names == [PLAINTEXT, OURS, "R-0", "R-7", "R-8"]


@pytest.mark.parametrize(
    ("visits", "options", "cause"),
    [(1, [], "two check-ins"), (3, ["--cases", "0"], "--cases"), (3, ["--seed", "-1"], "--seed")],
)
def test_command_refuses(command, visits, options, cause):
    status, _, error = command(visits, *options)
    assert status == 1
    assert cause in error
