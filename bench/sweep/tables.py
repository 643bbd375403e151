"""The rows of a run as tables, the worst first."""

import math
import statistics

from common.cells import figure, markdown

from .checks import Row

# Below this, a peak says more about blocks and headers than about the algorithm.
LEAST_PEAK_BYTES = 1 << 20


def table(rows: list[Row], peer: str) -> str:
    def cell(value: float | None, unit: float = 1) -> str:
        return figure(value / unit) if value else ""

    headings = [
        "Trine (µs)",
        "From C++ (µs)",
        f"{peer} (µs)",
        f"{peer} ÷ Trine",
        "Trine (KiB)",
        "NumPy (KiB)",
    ]
    lines = [["Statement", *headings], ["---"] + ["---:"] * len(headings)]
    for row in sorted(rows, key=lambda row: row.ratio or float("inf")):
        times = [cell(each, 1e-6) for each in (row.seconds, row.cpp_seconds, row.peer_seconds)]
        peaks = [cell(each, 1024) for each in (row.peak_bytes, row.numpy_peak_bytes)]
        lines.append([f"`{row.statement}`", *times, cell(row.ratio), *peaks])
    return markdown(lines)


def growth(small: list[Row], large: list[Row]) -> str:
    """The cases whose time or memory has grown half as much again as both their inputs and the peer's."""
    factor = large[0].elements / small[0].elements
    lines = [["Statement", "Time", "The peer's", "Memory", "NumPy's"], ["---"] + ["---:"] * 4]
    for before, after in zip(small, large, strict=True):
        fields = "seconds", "peer_seconds", "peak_bytes", "numpy_peak_bytes"
        grown = [(getattr(after, field) or 0) / (getattr(before, field) or math.inf) for field in fields]
        if any(ours > 1.5 * max(theirs, factor) for ours, theirs in (grown[:2], grown[2:])):
            lines.append([f"`{after.statement}`", *map(figure, grown)])
    return markdown(lines)


def summary(rows: list[Row]) -> str:
    """A line for each family of cases."""
    headings = ["Compared", "Geometric mean", "Below 1", "Below 0.5", "Worst", "Over 3 times NumPy's memory"]
    lines = [["Family", *headings], ["---"] + ["---:"] * len(headings)]
    for family in dict.fromkeys(row.family for row in rows):
        members = [row for row in rows if row.family == family]
        if ratios := [row.ratio for row in members if row.ratio]:
            below = [str(sum(ratio < limit for ratio in ratios)) for limit in (1, 0.5)]
            greedy = sum(row.peak_bytes > 3 * max(row.numpy_peak_bytes, LEAST_PEAK_BYTES) for row in members)
            mean = figure(statistics.geometric_mean(ratios))
            lines.append([family, str(len(ratios)), mean, *below, figure(min(ratios)), str(greedy)])
    return markdown(lines)
