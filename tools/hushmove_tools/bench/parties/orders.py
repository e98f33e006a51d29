"""A party's side of its pipe to the benchmark: one JSON order a line in, one JSON answer a line out."""

import json
import os
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def obey(party: Callable[..., object]) -> None:
    """The first line holds `party`'s arguments. Each later one names a method, which is called and timed."""
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a library's chatter must not pass for an answer
    instance = party(**json.loads(sys.stdin.readline()))
    print("{}", file=answers, flush=True)
    for line in sys.stdin:
        name, arguments = json.loads(line)
        method = getattr(instance, name)
        wall, cpu = time.perf_counter(), time.process_time()
        result = method(**arguments)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        answer = {"result": result, "seconds": wall, "cpu": cpu, "peak_memory": _peak_memory()}
        print(json.dumps(answer, default=_as_list), file=answers, flush=True)


def _as_list(array: Any) -> Any:
    return array.tolist()


def _peak_memory() -> int:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # Linux's getrusage would count the memory of the process that started this one.
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
