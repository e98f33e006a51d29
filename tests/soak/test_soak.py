"""A soak of a few seconds, so that the real one is known to work and to notice faults."""

from dataclasses import replace

import pytest

from tests.soak.devices import Habits
from tests.soak.meter import Sample, Usage
from tests.soak.report import describe, faults
from tests.soak.soak import soak
from tests.support.tiny import tiny_model


@pytest.fixture(scope="module")
def result():
    return soak(tiny_model(), Habits(seconds=2, pause=0, full_share=0.1), devices=6, replicas=1, processes=1)


def test_devices_at_once_get_right_answers(result):
    assert faults(result) == []
    assert len(result.errors) == len(result.calls) >= 6
    assert f"{len(result.calls)} private answers" in "\n".join(describe(result))


def test_a_wrong_answer_is_a_fault(result):
    assert faults(replace(result, errors=[0.001, 0.03, float("nan")])) == ["2 answers were wrong."]


@pytest.mark.parametrize(("growth", "count"), [(0, 0), (1, 1)])
def test_growing_memory_is_a_fault(result, growth, count):
    samples = [Sample(second, 0, {"server": Usage(0, 300 + growth * second, 0)}) for second in range(300)]
    assert len(faults(replace(result, samples=samples))) == count
