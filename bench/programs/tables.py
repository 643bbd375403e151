"""One backend's rows as Markdown."""

from statistics import geometric_mean

from peers.tables import figure, markdown

from .runs import Row

# A peer's slower programs are left out of its mean, which they would otherwise decide.
MOST_MILLISECONDS = 5000


def _libraries(rows: list[Row]) -> list[str]:
    peers = {name for row in rows for name in [*row.times, *row.problems]} - {"Trine"}
    return ["Trine", *sorted(peers)]


def times_table(rows: list[Row]) -> str:
    """In milliseconds, with the first call's in brackets."""
    names = _libraries(rows)

    def cell(row: Row, name: str) -> str:
        timing = row.times.get(name)
        return f"{figure(timing.warm)} ({figure(timing.first)})" if timing else "none"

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
            if name in row.times and row.times[name].warm <= MOST_MILLISECONDS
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
        first = geometric_mean(row.times["Trine"].first / row.times["Trine"].warm for row in agreeing)
        text += f" On average, a first call takes {figure(first)} times a warm one's time."
    return f"{text}\n\n{markdown(lines)}"
