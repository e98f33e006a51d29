"""GPX 1.0 and 1.1 track points, whatever prefix their namespace has."""

import codecs
from pathlib import Path
from xml.parsers import expat

from hushmove import InputError
from hushmove_tools.files import values
from hushmove_tools.files.clock import as_utc
from hushmove_tools.files.opening import MAX_DEPTH, open_bytes
from hushmove_tools.files.tally import UnusableError
from hushmove_tools.files.times import TimeParser
from hushmove_tools.files.track import Track

CHUNK = 2**20
MAX_ELEMENT_BYTES = 16 * CHUNK


def read_gpx(path: Path, track: Track) -> None:
    reader = _Reader(track)
    with open_bytes(path) as stream:
        # Blank lines before the declaration are not valid XML, but editors leave them.
        chunk = stream.read(CHUNK).removeprefix(codecs.BOM_UTF8).lstrip()
        while chunk:
            reader.feed(chunk)
            chunk = stream.read(CHUNK)
        reader.feed(b"")


class _Reader:
    def __init__(self, track: Track) -> None:
        self._track = track
        self._times = TimeParser()
        self._open: list[str] = []
        self._point: dict[str, str] = {}
        self._time: list[str] = []
        self._element_bytes = 0
        self._parser = expat.ParserCreate()
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = self._text
        self._parser.StartDoctypeDeclHandler = self._doctype

    def feed(self, chunk: bytes) -> None:
        """An empty chunk ends the file."""
        self._element_bytes += len(chunk)
        if self._element_bytes > MAX_ELEMENT_BYTES:
            raise InputError(f"one XML element is larger than {MAX_ELEMENT_BYTES >> 20} MiB.")
        try:
            self._parser.Parse(chunk, not chunk)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code) if chunk else "it is cut short"
            raise InputError(
                f"line {error.lineno}: the XML is not valid ({cause}). Export it again."
            ) from None
        except InputError:
            raise
        except (LookupError, ValueError):
            raise InputError("the XML's encoding is not supported. Save it as UTF-8.") from None

    def _doctype(self, name: str, system: str | None, public: str | None, has_definitions: bool) -> None:
        if has_definitions:
            raise InputError("the XML defines entities, which GPX never needs. Remove its DOCTYPE.")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        name = _local(tag)
        if not self._open and name != "gpx":
            raise InputError("this is XML, but not GPX. Export the history as GPX.")
        if len(self._open) == MAX_DEPTH:
            raise InputError(f"the XML is nested more than {MAX_DEPTH} deep, so it is not GPX.")
        self._open.append(name)
        self._element_bytes = 0
        if name == "trkpt":
            self._point = {_local(key): value for key, value in attributes.items()}
        if name == "trkpt" or self._in_time():
            self._time = []

    def _text(self, text: str) -> None:
        if self._in_time():
            self._time.append(text)

    def _end(self, tag: str) -> None:
        name = self._open.pop()
        try:
            if name in ("wpt", "rtept"):
                raise UnusableError("in a route or a list of waypoints, not a track")
            if name == "trkpt":
                position = values.position(self._point.get("lat"), self._point.get("lon"))
                self._track.add_fix(as_utc(self._times.parse("".join(self._time).strip())), None, position)
        except UnusableError as error:
            self._track.tally.skip(error, f"line {self._parser.CurrentLineNumber}")

    def _in_time(self) -> bool:
        return self._open[-2:] == ["trkpt", "time"]


def _local(name: str) -> str:
    return name.rpartition(":")[2].lower()
