"""A row for each case and size, and the tables of the rows."""

import statistics
from collections.abc import Callable
from typing import Any, NamedTuple

from peers.cells import figure, markdown
from peers.limits import TooSlowError, time_limit

from .cases import Case
from .timing import NUMPY, TRINE, Library, Trial, disagreement

# It includes the compile of a first call.
MOST_PEER_SECONDS = 20


class Row(NamedTuple):
    statement: str
    elements: int
    problem: str | None = None  # Trine's
    seconds: float | None = None
    peer_seconds: float | None = None  # None if the peer lacks the function, or is too slow
    peak_bytes: int | None = None
    numpy_peak_bytes: int | None = None

    @property
    def ratio(self) -> float | None:
        return self.peer_seconds / self.seconds if self.peer_seconds and self.seconds else None


def row_of(case: Case, elements: int, inputs: Callable[[str], Any], peer: Library, seconds: float) -> Row:
    reference = Trial(NUMPY, case.theirs, inputs)
    try:
        ours = Trial(TRINE, case.ours, inputs)
        our_seconds = ours.seconds(seconds)
        # The first call was interpreted, and this one runs the code that has been timed.
        for trial in ours, Trial(TRINE, case.ours, inputs):
            if problem := disagreement(trial.results, reference.results, case.has_fixed_values):
                return Row(case.ours, elements, problem)
    except Exception as error:
        return Row(case.ours, elements, f"{type(error).__name__}: {error}")
    row = Row(case.ours, elements, None, our_seconds, None, ours.peak_bytes())
    if peer is NUMPY:
        return row._replace(peer_seconds=reference.seconds(seconds), numpy_peak_bytes=reference.peak_bytes())
    try:
        with time_limit(MOST_PEER_SECONDS):
            return row._replace(peer_seconds=Trial(peer, case.theirs, inputs).seconds(seconds))
    except (
        TooSlowError,
        AttributeError,
        ImportError,
        NotImplementedError,
        RuntimeError,
        TypeError,
        ValueError,
    ):
        return row


def table(rows: list[Row], peer: str) -> str:
    """The worst come first."""

    def cell(value: float | None, unit: float = 1) -> str:
        return "" if value is None else figure(value / unit)

    lines = [
        ["Statement", "Trine (µs)", f"{peer} (µs)", f"{peer} ÷ Trine", "Trine (KiB)", "NumPy (KiB)"],
        ["---"] + ["---:"] * 5,
    ]
    for row in sorted(rows, key=lambda row: row.ratio or float("inf")):
        times = [cell(row.seconds, 1e-6), cell(row.peer_seconds, 1e-6), cell(row.ratio)]
        lines.append(
            [f"`{row.statement}`", *times, cell(row.peak_bytes, 1024), cell(row.numpy_peak_bytes, 1024)]
        )
    return markdown(lines)


def summary(rows: list[Row]) -> str:
    ratios = [row.ratio for row in rows if row.ratio]
    if not ratios:
        return "None was compared."
    return (
        f"{len(ratios)} compared: a geometric mean of {figure(statistics.geometric_mean(ratios))}, "
        f"{sum(ratio < 1 for ratio in ratios)} below 1, {sum(ratio < 0.5 for ratio in ratios)} below 0.5, "
        f"and {figure(min(ratios))} at worst."
    )
