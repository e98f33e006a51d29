"""A run's requests as one picture: time on each link, flights and bytes, for each system."""

from collections.abc import Callable
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hushmove_tools.bench.report import by_link, distinct, duration, size, traffic
from hushmove_tools.bench.results import CLIENT, Results
from hushmove_tools.bench.timing import SHAPES, Timing

COLOURS = ("#0072b2", "#e69f00", "#f3cf80", "#8c8c8c")


def draw(results: Results, path: Path) -> None:
    rows, links = _rows(results), distinct(timing.link for timing in results.timings)
    height = 0.4 + sum(0.6 + 0.28 * len(bars) for bars in rows.values())
    figure = Figure(figsize=(1.6 + 1.7 * (len(links) + 2), height), dpi=130, layout="constrained")
    figure.suptitle(f"One private prediction over {results.ours.plan.places:,} places (shorter is better)")
    grid = figure.subplots(len(rows), len(links) + 2, squeeze=False)
    for (title, bars), panels in zip(rows.items(), grid, strict=True):
        _bars(panels[0], "Flights", [traffic(runs).flights for runs in bars.values()], str)
        _bars(panels[1], "Bytes", [traffic(runs).bytes for runs in bars.values()], size)
        longest = 0.0  # a link on which only Hushmove ran keeps the scale of the one before
        for panel, link in zip(panels[2:], links, strict=True):
            seconds = [runs[link].seconds if link in runs else 0 for runs in bars.values()]
            _bars(panel, f"Time: {link}", seconds, duration, longest := max(longest, *seconds))
        panels[0].set_yticks(range(len(bars)), list(bars))
        panels[0].set_ylabel(title.capitalize(), fontweight="bold")
    figure.savefig(path)


def _rows(results: Results) -> dict[str, dict[str, dict[str, Timing]]]:
    """Systems side by side for each request or, with no peers, the two requests side by side."""
    if not results.peers:
        return {CLIENT: {shape: by_link(results.timings, CLIENT, shape) for shape in SHAPES}}
    systems = [CLIENT, *distinct(timing.system for timing in results.peers)]
    return {shape: {name: by_link(results.timings, name, shape) for name in systems} for shape in SHAPES}


def _bars(
    panel: Axes, title: str, values: list[float], spell: Callable[[float], str], longest: float = 0
) -> None:
    bars = panel.barh(range(len(values)), values, color=COLOURS[: len(values)])
    panel.bar_label(bars, [spell(value) if value else "not run" for value in values], padding=3, fontsize=9)
    panel.set_title(title, loc="left", fontsize=10)
    panel.set(xlim=(0, 1.55 * max(longest, *values)), xticks=[], yticks=[])
    panel.invert_yaxis()
    panel.tick_params(length=0)
    panel.spines[["top", "right", "bottom"]].set_visible(False)
