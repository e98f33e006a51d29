import json

import pytest

from hushmove_server.model import Model
from hushmove_tools.city import MODEL
from hushmove_tools.cli import main
from tests.support.checkins import town_table


@pytest.fixture
def table(tmp_path):
    return town_table(tmp_path, people=3, days=2)


@pytest.fixture
def hushmove(capsys):
    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


def test_users_that_a_model_trained_on_are_never_quietly_scored(hushmove, table, tmp_path):
    path = tmp_path / "town.model"
    assert (
        hushmove("train", table, "--out", path, "--min-users", 1, "--hidden", 8, "--tz", "Etc/GMT+1")[0] == 0
    )
    model = Model.load(path)
    assert (model.catalogue.zone, model.plan.hidden, model.plan.history) == ("Etc/GMT+1", 8, 2)

    status, _, err = hushmove("evaluate", path, table)
    assert status == 1
    assert "trained on all of its users" in err
    status, out, err = hushmove("evaluate", path, table, "--holdout", 1, "--json")
    assert status == 0
    assert json.loads(out)["warning"] in err


def test_real_daemons_agree_with_plaintext_on_all_kinds_of_history(hushmove, tmp_path):
    status, out, _ = hushmove("evaluate", MODEL, town_table(tmp_path, 12, 28), "--secure", 12, "--json")
    report = json.loads(out)
    assert status == 0
    assert "warning" not in report
    assert set(report["new_places"]["device_only"]) == {"top1", "top5", "top10", "mrr"}
    secure = report["secure"]
    assert 0 < secure["max_logit_error"] <= 0.02
    assert secure["top1_agreement"] >= 11 / 12
    assert min(secure["requests"]["full"], secure["requests"]["step"], *secure["histories"].values()) > 0


def test_the_table_shows_the_same_figures_as_json(hushmove, tmp_path):
    table = town_table(tmp_path, 12, 3)
    report, text = (
        json.loads(hushmove("evaluate", MODEL, table, "--json")[1]),
        hushmove("evaluate", MODEL, table)[1],
    )
    row = next(line for line in text.splitlines() if "Network only" in line)
    assert row.split()[2:] == [f"{value:.3f}" for value in report["model_only"].values()]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--holdout", "20"], "--holdout is a share"),
        (["--holdout", "nan"], "--holdout is a share"),
        (["--epochs", "0"], "--epochs must be"),
        (["--hidden", "16", "--history", "17"], "--history must be from 1 to 16"),
        (["--tz", "Mars/Olympus"], "no time zone"),
        (["--out", "checkins.csv"], "table of check-ins itself"),
        (["--out", "missing/town.model"], "folder is missing"),
        (["--out", "."], "plain file"),
        (["--min-users", "4"], "0 had 4 or more visitors"),
    ],
)
def test_train_refuses_and_leaves_the_folder_as_it_was(hushmove, table, monkeypatch, options, cause):
    monkeypatch.chdir(table.parent)
    before = table.read_bytes()
    status, out, err = hushmove("train", table, "--out", "town.model", *options)
    assert (status, out) == (1, "")
    assert cause in err
    assert [path.read_bytes() for path in table.parent.iterdir()] == [before]


def test_evaluate_refuses_a_table_with_nobody_held_out(hushmove, table):
    status, _, err = hushmove("evaluate", MODEL, table, "--holdout", 0.001)
    assert status == 1
    assert "nothing to score" in err
