"""Runs the SDK page's examples, in order, as a reader would."""

import re
import subprocess
import sys
from pathlib import Path

from hushmove_tools import city
from hushmove_tools.deployment import Deployment

PAGE = Path(__file__).parents[2] / "docs" / "sdk.md"


def test_the_examples_make_private_predictions(tmp_path):
    examples = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    with Deployment(city.MODEL, tmp_path / "trial"):
        first, from_fixes, with_asyncio = (
            subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path, text=True).splitlines()
            for example in examples
        )
    assert len(examples[0].splitlines()) <= 10
    assert first[0] == "full"
    assert [bool(re.fullmatch(r"\d+\.\d% \w.+", line)) for line in first[1:]] == [True] * 3
    assert (from_fixes, with_asyncio) == (["step 1"], ["step None"])
