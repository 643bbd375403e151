"""The rows as a picture: for each backend, the jobs against their best peers, and the sweep of sizes."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .runs import Row
from .tables import best_peer, figure, ratio_to


def draw_ratios(axes: Axes, rows: list[Row]) -> None:
    compared = [(row, best) for row in reversed(rows) if (best := best_peer(row))]
    ratios = [ratio_to(row, best) for row, best in compared]
    bars = axes.barh(
        [f"{row['job']}, {row['size']}" for row, _ in compared],
        [ratio - 1 for ratio in ratios],
        left=1,
        color=["tab:blue" if ratio >= 1 else "tab:orange" for ratio in ratios],
    )
    axes.bar_label(bars, [f" {figure(ratio_to(row, best))} ({best}) " for row, best in compared], fontsize=8)
    axes.axvline(1, color="black", linewidth=1)
    least, most = min([*ratios, 1]), max([*ratios, 1])
    room = max(8, (most / least) ** 0.5)  # for the labels
    limits = (least / room, most * room)
    axes.set(xscale="log", xlim=limits, xlabel="The best peer's time ÷ Trine's")


def draw_sweep(axes: Axes, rows: list[Row]) -> None:
    for colour, name in enumerate(dict.fromkeys(name for row in rows for name in row["times"])):
        for job, style in ("add", "-"), ("sum", ":"):
            timed = [row for row in rows if row["job"] == job and name in row["times"]]
            sizes, times = [row["elements"] for row in timed], [row["times"][name]["warm"] for row in timed]
            axes.loglog(sizes, times, style, color=f"C{colour}", label=f"{name}, {job}")
    axes.set(xlabel="Elements", ylabel="Milliseconds")
    axes.legend(fontsize=8)


def draw(rows: list[Row], devices: dict[str, str], path: Path) -> None:
    panels = {"jobs": draw_ratios, "sizes": draw_sweep}
    parts = [part for part in panels if any(row["part"] == part for row in rows)]
    picture = Figure(figsize=(8 * len(parts), 6 * len(devices)), layout="constrained")
    grid = picture.subplots(len(devices), len(parts), squeeze=False)
    for line, (backend, description) in zip(grid, devices.items(), strict=True):
        for axes, part in zip(line, parts, strict=True):
            panels[part](axes, [row for row in rows if (row["part"], row["backend"]) == (part, backend)])
            axes.set_title(f"{backend}: {description}", fontsize=9)
    picture.savefig(path)
