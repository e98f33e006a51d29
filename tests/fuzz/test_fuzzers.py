"""The fuzzers' targets over their seeds, with no atheris."""

import pytest

from tests.fuzz.fuzzers import FUZZERS, is_accepted, seeds

_CASES = [
    pytest.param(targets, number, id=f"{name}-{target.__name__}")
    for name, targets in FUZZERS.items()
    for number, target in enumerate(targets)
]


@pytest.mark.parametrize(("targets", "number"), _CASES)
def test_only_documented_errors_escape(targets, number):
    unedited, *edited = (is_accepted(targets, seed) for seed in seeds(number, 60))
    assert unedited, "The target no longer gets past the checks to the code behind them."
    assert not all(edited), "The target's edits reach no check."
