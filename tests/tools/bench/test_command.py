import json

import pytest

from hushmove_server.synthetic import random_model
from hushmove_tools.bench import histories, ours, suite
from hushmove_tools.bench.output import BEGIN, END
from hushmove_tools.cli import main


def test_a_run_writes_its_three_files_and_replaces_only_the_pages_figures(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(suite, "SWEEP", [(70, 8, 2)])
    monkeypatch.setattr(histories, "LENGTHS", (5, 200))
    monkeypatch.setattr(ours, "LOAD_DEVICES", 2)
    random_model(places=60, hidden=16).save(tmp_path / "town.model")
    page = tmp_path / "benchmarks.md"
    page.write_text(f"Before\n{BEGIN}\nstale\n{END}\nAfter\n")
    quick = ["--links", "loopback", "--runs", "1", "--load", "0.1", "--sweep", "--json"]

    assert main(["bench", "--model", str(tmp_path / "town.model"), "--out", str(tmp_path), *quick]) == 0

    results = json.loads(capsys.readouterr().out)
    assert results == json.loads((tmp_path / "benchmarks.json").read_text())
    timings = results["ours"]["timings"]
    assert [(each["system"], each["shape"]) for each in timings] == [
        (system, shape) for system in ("Hushmove", "Hushmove, async") for shape in ("step", "full")
    ]
    assert all(load["per_second"] > 0 for load in results["ours"]["loads"])
    assert [costs["plan"]["places"] for costs in (results["ours"], *results["sweep"])] == [60, 70]
    assert (tmp_path / "benchmarks.png").read_bytes().startswith(b"\x89PNG")
    text = page.read_text("utf-8")
    assert text.startswith(f"Before\n{BEGIN}")
    assert text.endswith(f"{END}\nAfter\n")
    assert "stale" not in text
    assert f"{timings[0]['up'] / 1e3 + timings[0]['down'] / 1e3:.3g} KB" in text
    for title in (
        "Requests",
        "Ahead of time",
        "Under load",
        "Scaling",
        "Long histories",
        "Importing",
        "Gates",
    ):
        assert f"### {title}" in text


def test_a_page_that_a_run_did_not_write_is_left_alone(tmp_path, capsys):
    (tmp_path / "benchmarks.md").write_text("My notes")
    assert main(["bench", "--out", str(tmp_path)]) == 1
    assert "Choose another --out" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["My notes"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--runs", "0"], "--runs must be"),
        (["--load", "nan"], "--load must be"),
        (["--model", "absent.model"], "Cannot read the model absent.model"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(tmp_path, capsys, arguments, cause):
    assert main(["bench", "--out", str(tmp_path / "out"), *arguments]) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
