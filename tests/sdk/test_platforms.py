"""The SDK alone, as phones run it, against this machine's daemons."""

import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hushmove import Client
from hushmove_server.model import MAX_ERROR
from tests.support.devices import expected_logits, some_visits
from tests.vectors.check import check
from tests.vectors.make import PATH as VECTORS

ROOT = Path(__file__).parents[2]
FETCHED = ROOT / ".platforms"
ARM = FETCHED / "arm64"
ARM_LIBRARIES = "LD_LIBRARY_PATH=/usr/lib/aarch64-linux-gnu/blas:/usr/lib/aarch64-linux-gnu/lapack"

# -S hides this environment's packages, so the SDK has numpy and websockets and nothing else.
PLATFORMS = {
    "numpy 1.24": (platform.machine(), [sys.executable, "-S"], FETCHED / "numpy-1.24"),
    "64-bit ARM": (
        "aarch64",
        ["qemu-aarch64", "-L", ARM, "-E", ARM_LIBRARIES, ARM / "usr/bin/python3", "-S"],
        ARM / "usr/lib/python3/dist-packages",
    ),
}


def test_the_published_vectors_hold():
    assert check(VECTORS) == (3, 12)


@pytest.mark.parametrize("name", PLATFORMS)
def test_the_same_answers_on(name, deployment, model, tmp_path):
    machine, python, numpy_folder = PLATFORMS[name]
    if not ((FETCHED / "ready").exists() and shutil.which(python[0])) and not os.environ.get("CI"):
        pytest.skip("needs `.ci/platforms` to have run, and qemu-user")
    visits = some_visits(125)
    output = subprocess.check_output(
        [*python, "-m", "tests.vectors.phone", VECTORS, deployment.profile, tmp_path],
        input=json.dumps([[visit.place, visit.time.isoformat(), visit.lat, visit.lon] for visit in visits]),
        env=os.environ | {"PYTHONPATH": f"{ROOT}:{ROOT / 'sdk'}:{numpy_folder}:{FETCHED / 'websockets'}"},
        text=True,
    )
    report = json.loads(output)
    assert (report["machine"], report["numpy"][:4], report["checked"]) == (machine, "1.24", [3, 12])
    (first, full), (second, step) = report["answers"]
    assert (first, second) == ("full", "step")
    assert np.abs(full - expected_logits(model, visits[:-1])).max() <= MAX_ERROR
    assert np.abs(step - expected_logits(model, visits)).max() <= MAX_ERROR
    with Client(deployment.profile, tmp_path) as here:  # the same state, and so the same logits to rank
        prediction = here.predict()
    assert prediction.source == "cache"
    assert {guess.place: guess.probability for guess in prediction.guesses} == pytest.approx(
        report["guesses"], 1e-3
    )


def test_importing_the_sdk_loads_numpy_and_websockets_and_no_event_loop():
    code = """if True:
        import sys
        before = set(sys.modules)
        import hushmove
        loaded = {name.split(".")[0] for name in set(sys.modules) - before}
        print(sorted(n for n in loaded - sys.stdlib_module_names if n[0] != "_"), "asyncio" in loaded)
    """
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output == "['hushmove', 'numpy', 'websockets'] False\n"
