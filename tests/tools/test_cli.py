import importlib
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from hushmove_tools import city, cli

ROOT = Path(__file__).parents[2]


def hushmove(*arguments, without=()):
    """Runs the command as if the modules `without` were not installed."""
    hide = f"import sys; sys.modules.update(dict.fromkeys({without!r}))"
    code = f"{hide}; from hushmove_tools.cli import main; sys.exit(main())"
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


def test_the_demo_shows_a_private_prediction_without_torch():
    result = hushmove("demo", without=("torch", "polars", "ijson", "kivy"))
    assert (result.returncode, result.stderr) == (0, "")
    assert "simulated" in result.stdout
    assert len(re.findall(r"^  \d\. +\d+\.\d%  \w", result.stdout, re.MULTILINE)) == 5
    assert re.findall(r"(\d+) round trips", result.stdout) == ["16", "7"]
    assert len(re.findall(r"( [0-9a-f]{8}){6} \.\.\.", result.stdout)) == 2


@pytest.mark.parametrize(
    ("arguments", "missing", "extra"),
    [(["demo"], "cryptography", "server"), (["train", "checkins.csv", "--out", "model"], "torch", "train")],
)
def test_a_missing_extra_is_named(arguments, missing, extra):
    result = hushmove(*arguments, without=(missing,))
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert f'pip install ".[{extra}]"' in result.stderr


@pytest.mark.parametrize("arguments", [[], ["fly"], ["demo", "--fast"]])
def test_wrong_usage_is_two_lines(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.main(arguments)
    assert capsys.readouterr().err.count("\n") == 2


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main([name, "--help"])
    first_word = importlib.import_module(f"hushmove_tools.commands.{name}").__doc__.split()[0]
    assert first_word in capsys.readouterr().out


def test_the_wheel_holds_what_is_not_code(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert "hushmove/py.typed" in wheel.namelist()
        assert wheel.getinfo(f"hushmove_tools/city/{city.MODEL.name}").file_size < 1_000_000
