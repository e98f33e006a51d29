"""The three files that a run leaves. The page's own text, around the figures, is kept."""

import json
from dataclasses import asdict
from pathlib import Path

from hushmove import InputError
from hushmove_tools.bench.chart import draw
from hushmove_tools.bench.report import report
from hushmove_tools.bench.results import Results

BEGIN, END = "<!-- Figures written by `hushmove bench`. -->", "<!-- End of figures. -->"


class Output:
    """Made before the run, so that a folder it cannot use is refused at once."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.page, self.data, self.chart = (folder / f"benchmarks.{kind}" for kind in ("md", "json", "png"))
        self._surroundings()

    def write(self, results: Results) -> None:
        self.data.write_text(json.dumps(asdict(results), indent=1) + "\n", "utf-8")
        draw(results, self.chart)
        before, after = self._surroundings()
        figures = f"![Flights, bytes and time of each system]({self.chart.name})\n\n{report(results)}"
        self.page.write_bytes(before + f"{BEGIN}\n\n{figures}\n\n{END}".encode() + after)

    def _surroundings(self) -> tuple[bytes, bytes]:
        if not self.page.exists():
            return b"# Benchmarks\n\n", b"\n"
        before, _, rest = self.page.read_bytes().partition(BEGIN.encode())
        _, found, after = rest.partition(END.encode())
        if not found:
            raise InputError(
                f"{self.page} has no figures from an earlier run to replace. Choose another --out."
            )
        return before, after
