import json
import subprocess
import sys

from hushmove_server.synthetic import random_model
from hushmove_tools.audit import checks
from hushmove_tools.audit.finding import Finding
from hushmove_tools.cli import main

# As if only the `server` extra were installed.
WITHOUT_OTHER_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys("torch polars scipy sklearn kivy ijson tqdm tabulate".split()))
from hushmove_tools.cli import main
sys.exit(main())
"""


def test_the_real_system_passes_every_check(tmp_path):
    random_model(places=24, hidden=4).save(tmp_path / "model")
    command = [sys.executable, "-c", WITHOUT_OTHER_EXTRAS, "audit", "--model", tmp_path / "model", "--json"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert report["holds"]
    assert [check["check"] for check in report["checks"] if check["holds"]] == [
        *("lengths", "wire", "server_view", "device_view", "mask_width", "mask_reuse"),
        *("histories", "models", "nearest_embedding", "seeds", "traffic", "logs"),
    ]
    assert "All 12 checks hold." in result.stderr


def test_one_failure_fails_the_audit_and_the_rest_still_run(monkeypatch, capsys):
    broken = Finding("wire", "Every bit is uniform.", False, "Not uniform: message 1.")
    monkeypatch.setattr(checks, "CHECKS", [lambda _: [broken], checks.check_seeds])
    assert main(["audit"]) == 1
    output = capsys.readouterr().out
    assert "FAILS   Every bit is uniform.\n        Not uniform: message 1.\nholds   Seeds" in output
    assert "1 of 2 checks failed." in output


def test_a_file_that_is_no_model_is_refused(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("hello")
    assert main(["audit", "--model", str(tmp_path / "notes.txt"), "--json"]) == 1
    output = capsys.readouterr()
    assert output.out == ""
    assert "is not a Hushmove model" in output.err
