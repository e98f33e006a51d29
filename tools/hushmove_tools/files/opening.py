"""Opens a file, gzipped or not, within the limits that every reader shares."""

import gzip
import io
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hushmove import InputError

MAX_BYTES = 8 * 2**30
MAX_GZIP_RATIO = 400  # Far above what histories and tables reach; a bomb reaches 1,000.
GZIP_ALLOWANCE = 2**20
MAX_LINE = 2**17
MAX_DEPTH = 64
MAX_RECORDS = 50_000_000

_GZIP = b"\x1f\x8b"
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive or a workbook. Unpack it, or save the sheet as CSV UTF-8",
    b"\xd0\xcf\x11\xe0": "a workbook. Save the sheet as CSV UTF-8",
    b"\xff\xfe": "UTF-16 text. Save it as UTF-8",
    b"\xfe\xff": "UTF-16 text. Save it as UTF-8",
}


class _Unpacked(io.RawIOBase):
    def __init__(self, packed: io.BufferedReader, size: int) -> None:
        self._stream = gzip.GzipFile(fileobj=packed)
        self._limit = min(MAX_BYTES, GZIP_ALLOWANCE + MAX_GZIP_RATIO * size)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._stream.readinto(buffer)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError("the gzip data is damaged or cut short. Copy the file again.") from None
        if self._stream.tell() > self._limit:
            raise InputError(
                f"it unpacks to more than {MAX_GZIP_RATIO} times its size or {MAX_BYTES >> 30} GiB. "
                "If it is genuine, unpack it first."
            )
        return count


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name before any refusal raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("this is a folder or a pipe. Name one file.")
    if status.st_size > MAX_BYTES:
        raise InputError(f"the file is larger than {MAX_BYTES >> 30} GiB. Export a shorter period.")
    with path.open("rb") as file:
        packed = file.peek().startswith(_GZIP)
        stream: io.BufferedReader[Any]
        stream = io.BufferedReader(_Unpacked(file, status.st_size), 2**16) if packed else file
        start = stream.peek()
        if not start:
            raise InputError("the file is empty. Export it again.")
        for signature, what in _OTHER_FORMATS.items():
            if start.startswith(signature):
                raise InputError(f"this is {what}.")
        yield stream


def read_lines(path: Path) -> Iterator[str]:
    """Bytes that are not UTF-8 come as surrogates, so that they matter only in a cell that is used."""
    with open_bytes(path) as stream, io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape") as text:
        while line := text.readline(MAX_LINE):
            if len(line) == MAX_LINE:
                raise InputError(f"a line is longer than {MAX_LINE:,} characters, so this is not a table.")
            yield line
