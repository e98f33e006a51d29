"""Reads the records of a JSON file one at a time, whatever its size."""

import codecs
import io
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import ijson
import numpy as np

from hushmove import InputError
from hushmove_tools.files.opening import MAX_DEPTH, open_bytes

MAX_RECORD_BYTES = 64 * 2**20
CHUNK = 2**18

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1


class _Guarded:
    """Stops deep nesting and huge records before the parser, which has no limits, spends memory on them."""

    def __init__(self, stream: io.BufferedReader, record_depth: int) -> None:
        self._stream = stream
        self._record_depth = record_depth
        self._depth = self._record_bytes = 0
        self._in_string = False
        self._backslash = b""
        if stream.peek().startswith(codecs.BOM_UTF8):
            stream.read(len(codecs.BOM_UTF8))

    def read(self, size: int) -> bytes:
        chunk = self._stream.read(size)
        if chunk:
            self._follow(chunk)
        return chunk

    def _follow(self, chunk: bytes) -> None:
        text = (self._backslash + chunk).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._backslash = b"\\" * text.endswith(b"\\")
        marks = np.frombuffer(text.translate(None, _NOT_STRUCTURE), np.uint8)
        in_string = np.logical_xor.accumulate(np.append(self._in_string, marks == ord('"')))
        steps = _STEPS[marks][~in_string[1:]]
        depths = self._depth + np.cumsum(steps[steps != 0])
        self._in_string = bool(in_string[-1])
        self._depth += int(steps.sum())
        self._record_bytes = 0 if (depths <= self._record_depth).any() else self._record_bytes + len(chunk)
        if (depths > MAX_DEPTH).any():
            raise InputError(f"the JSON is nested more than {MAX_DEPTH} deep, so it is not a history.")
        if self._record_bytes > MAX_RECORD_BYTES:
            raise InputError(f"one record is larger than {MAX_RECORD_BYTES >> 20} MiB. Split the track.")


def find_prefix(path: Path, lists: Collection[str]) -> str:
    """Where the records are: in a bare array, in the first of `lists` that is a key, or at the top."""
    with _parsing(path, 2) as stream:
        for prefix, event, value in ijson.parse(stream, multiple_values=True, use_float=True):
            if prefix == "" and event == "start_array":
                return "item"
            if prefix == "" and event == "map_key" and value in lists:
                return f"{value}.item"
            if prefix == "" and event == "end_map":
                break
    return ""


def read_records(path: Path, prefix: str) -> Iterator[object]:
    with _parsing(path, len(prefix.split(".")) if prefix else 0) as stream:
        yield from ijson.items(stream, prefix, buf_size=CHUNK, multiple_values=True, use_float=True)


@contextmanager
def _parsing(path: Path, record_depth: int) -> Iterator[_Guarded]:
    with open_bytes(path) as stream:
        try:
            yield _Guarded(stream, record_depth)
        except (ijson.JSONError, UnicodeError) as error:
            # The parser's own message quotes the file.
            cut_short = "premature EOF" in str(error) or "Incomplete JSON" in str(error)
            cause = "cut short" if cut_short else "not valid (NaN, a comment or a stray comma, perhaps)"
            raise InputError(f"the JSON is {cause}. Export it again.") from None
