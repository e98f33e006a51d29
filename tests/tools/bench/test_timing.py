from hushmove_tools.bench.relay import Count, Relay
from hushmove_tools.bench.timing import LINKS, Effort, Sample, time_requests


class Scripted:
    """Takes as long as its link makes it. As with real peers, loopback overcounts its flights."""

    name = "scripted"

    def __init__(self, counts):
        self.relay, self.counts, self.calls = Relay(), counts, 0

    def run(self, shape):
        self.calls += 1
        count, delay = self.counts[shape], self.relay.link.delay
        seen = count if delay else count._replace(flights=9999)
        return Sample(0.01 + count.flights * delay, seen, 0.0, 0.0, error=1 / self.calls, device_memory=1)


def test_a_link_is_left_out_only_when_its_delays_or_its_cap_would_take_too_long():
    system = Scripted({"step": Count(1000, 4_000_000, 100), "full": Count(1000, 1000, 500)})
    timings = time_requests(system, list(LINKS), Effort(runs=1, seconds=1))
    assert [timing.link for timing in timings] == ["loopback", "25ms", "4G"] * 2

    system = Scripted({"step": Count(3_000_000, 3_000_000, 390), "full": Count(1, 1, 1)})
    assert len(time_requests(system, list(LINKS), Effort(runs=1, seconds=1))) == 2 * len(LINKS)


def test_repeats_stop_at_either_limit_and_leave_out_the_warm_up():
    system = Scripted(dict.fromkeys(["step", "full"], Count(1, 1, 16)))
    loopback, delayed, *_ = time_requests(system, ["loopback", "25ms"], Effort(runs=7, seconds=1))
    assert (loopback.runs, delayed.runs) == (7, 3)
    assert loopback.error == 1 / 2
