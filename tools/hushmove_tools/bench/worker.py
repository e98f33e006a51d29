"""The benchmark's side of its pipe to a party. See `parties/orders.py` for the other."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from hushmove import HushmoveError


class BenchError(HushmoveError):
    """A measurement could not be made."""


class Answer(NamedTuple):
    result: Any
    seconds: float
    cpu: float
    peak_memory: int


class Worker:
    """A module of `parties`, in a process of its own. `arguments` go to its class."""

    def __init__(self, module: str, python: str | Path = sys.executable, **arguments: object) -> None:
        self._module = module
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115 (closed on exit)
        self._process = subprocess.Popen(
            [python, "-m", f"parties.{module}"],
            cwd=Path(__file__).parent,
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )
        self._write(arguments)

    def __enter__(self) -> Self:
        try:
            self._read()  # it has started
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.communicate()
        self._log.close()

    def call(self, method: str, **arguments: object) -> Answer:
        self.order(method, **arguments)
        return self.answer()

    def order(self, method: str, **arguments: object) -> None:
        self._write([method, arguments])

    def answer(self) -> Answer:
        return Answer(**self._read())

    def _read(self) -> Any:
        assert self._process.stdout
        if line := self._process.stdout.readline():
            return json.loads(line)
        status = self._process.wait()
        self._log.seek(0)
        last_words = self._log.read().strip().rpartition("\n")[2]
        raise BenchError(f"The {self._module} process ended with status {status}. {last_words}")

    def _write(self, message: object) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # `_read` says why it left
            print(json.dumps(message), file=self._process.stdin, flush=True)
