"""One backend's rows as Markdown."""

from statistics import geometric_mean

from common.cells import figure, markdown

from .forms import COMPILED, MOST_SECONDS, OURS, UNCHANGED
from .runs import TOO_SLOW, Row


def _libraries(rows: list[Row]) -> list[str]:
    names = {name for row in rows for name in [*row.times, *row.problems]}
    return [*(name for name in OURS if name in names), *sorted(names.difference(OURS))]


def times_table(rows: list[Row]) -> str:
    """In milliseconds, with the first call's in brackets, and for a compiled function the second's too."""
    names = _libraries(rows)

    def cell(row: Row, name: str) -> str:
        timing = row.times.get(name)
        if timing is None:
            return TOO_SLOW if row.problems.get(name) == TOO_SLOW else "none"
        early = ", ".join(figure(each) for each in (timing.first, timing.second) if each is not None)
        return f"{figure(timing.warm)} ({early})" + (
            ", not replayed" if name == COMPILED and not timing.replayed else ""
        )

    heading = [["Program", *names], ["---"] + ["---:"] * len(names)]
    return markdown(heading + [[row.program, *(cell(row, name) for name in names)] for row in rows])


def _early_calls(rows: list[Row], form: str, call: str) -> str:
    """How such a call compares with a warm one of the unchanged program."""
    ratios = {
        row.program: getattr(row.times[form], call) / row.times[UNCHANGED].warm
        for row in rows
        if UNCHANGED in row.times
    }
    if not ratios:
        return ""
    worst = max(ratios, key=ratios.__getitem__)
    return (
        f" On average, a {call} call takes {figure(geometric_mean(ratios.values()))} times the unchanged"
        f" program's warm time, and at worst {figure(ratios[worst])} times ({worst})."
    )


def _summary_of(form: str, rows: list[Row]) -> str:
    agreeing = [row for row in rows if form in row.times]
    lines = [[f"Peer ÷ {form}", "Programs", "Geometric mean", "Below 1", "Worst"], ["---"] + ["---:"] * 4]
    for name in _libraries(rows):
        ratios = {
            row.program: row.times[name].warm / row.times[form].warm
            for row in agreeing
            if name in row.times and (name in OURS or row.times[name].warm <= 1000 * MOST_SECONDS)
        }
        if ratios and name not in (form, COMPILED):
            worst = min(ratios, key=ratios.__getitem__)
            losses = sum(ratio < 1 for ratio in ratios.values())
            mean = geometric_mean(ratios.values())
            lines.append(
                [name, str(len(ratios)), figure(mean), str(losses), f"{figure(ratios[worst])} ({worst})"]
            )
    text = f"{form}: {len(agreeing)} of {len(rows)} programs agree with NumPy"
    if form == COMPILED:
        text += f", and {sum(row.times[form].replayed for row in agreeing)} are replayed"
    calls = ["first", "second"] if form == COMPILED else ["first"]
    return f"{text}.{''.join(_early_calls(agreeing, form, call) for call in calls)}\n\n{markdown(lines)}"


def summary(rows: list[Row]) -> str:
    """For each of Trine's forms, each peer's warm time over its own."""
    return "\n\n".join(_summary_of(form, rows) for form in _libraries(rows) if form in OURS)
