"""One backend's rows as Markdown."""

from statistics import geometric_mean

from peers.tables import figure, markdown

from .forms import MOST_SECONDS
from .runs import TOO_SLOW, Row


def _libraries(rows: list[Row]) -> list[str]:
    peers = {name for row in rows for name in [*row.times, *row.problems]} - {"Trine"}
    return ["Trine", *sorted(peers)]


def times_table(rows: list[Row]) -> str:
    """In milliseconds, with the first call's in brackets."""
    names = _libraries(rows)

    def cell(row: Row, name: str) -> str:
        timing = row.times.get(name)
        if timing is None:
            return f"over {MOST_SECONDS} s" if row.problems.get(name) == TOO_SLOW else "none"
        return f"{figure(timing.warm)} ({figure(timing.first)})"

    heading = [["Program", *names], ["---"] + ["---:"] * len(names)]
    return markdown(heading + [[row.program, *(cell(row, name) for name in names)] for row in rows])


def summary(rows: list[Row]) -> str:
    """Each peer's warm time over Trine's."""
    agreeing = [row for row in rows if "Trine" in row.times]
    lines = [["Peer ÷ Trine", "Programs", "Geometric mean", "Below 1", "Worst"], ["---"] + ["---:"] * 4]
    for name in _libraries(rows)[1:]:
        ratios = {
            row.program: row.times[name].warm / row.times["Trine"].warm
            for row in agreeing
            if name in row.times and row.times[name].warm <= 1000 * MOST_SECONDS
        }
        if ratios:
            worst = min(ratios, key=ratios.__getitem__)
            losses = sum(ratio < 1 for ratio in ratios.values())
            mean = geometric_mean(ratios.values())
            lines.append(
                [name, str(len(ratios)), figure(mean), str(losses), f"{figure(ratios[worst])} ({worst})"]
            )
    text = f"{len(agreeing)} of {len(rows)} programs agree with NumPy."
    if agreeing:
        firsts = {row.program: row.times["Trine"].first / row.times["Trine"].warm for row in agreeing}
        worst = max(firsts, key=firsts.__getitem__)
        average = geometric_mean(firsts.values())
        text += f" On average, a first call takes {figure(average)} times a warm one's time,"
        text += f" and at worst {figure(firsts[worst])} times ({worst})."
    return f"{text}\n\n{markdown(lines)}"
