"""The rows as Markdown."""

from common.cells import figure, markdown

from .runs import Row


def ratio_to(row: Row, peer: str) -> float:
    return row["times"][peer]["warm"] / row["times"]["Trine"]["warm"]


def best_peer(row: Row) -> str | None:
    others = [name for name in row["times"] if name != "Trine"]
    return (
        min(others, key=lambda name: row["times"][name]["warm"])
        if others and "Trine" in row["times"]
        else None
    )


def verdict(row: Row) -> str:
    goal = row["goal"]
    if not goal or not {"Trine", goal["peer"]} <= row["times"].keys():
        return ""
    ratio = ratio_to(row, goal["peer"])
    return f"{goal['peer']}: {figure(ratio)} of {goal['ratio']:g}" + (
        ", **short**" if ratio < goal["ratio"] else ""
    )


def table(rows: list[Row]) -> str:
    """For one backend. Times are in milliseconds, with the first call's in brackets."""
    names = list(dict.fromkeys(name for row in rows for name in [*row["times"], *row["problems"]]))

    def cell(row: Row, name: str) -> str:
        if name not in row["times"]:
            return "failed" if name in row["problems"] else ""
        return "{} ({})".format(*(figure(row["times"][name][kind]) for kind in ("warm", "first")))

    lines = [
        ["Job", "Size", *names, "Best peer ÷ Trine", "Goal"],
        ["---"] * 2 + ["---:"] * (len(names) + 1) + ["---"],
    ]
    for row in rows:
        best = best_peer(row)
        times = [cell(row, name) for name in names]
        lines.append(
            [row["job"], row["size"], *times, figure(ratio_to(row, best)) if best else "", verdict(row)]
        )
    return markdown(lines)


def thread_table(rows: list[Row]) -> str:
    counts = sorted({row["threads"] for row in rows})
    times: dict[tuple[str, str], dict[int, str]] = {}
    for row in rows:
        ours = row["times"].get("Trine")
        times.setdefault((row["job"], row["size"]), {})[row["threads"]] = (
            figure(ours["warm"]) if ours else "failed"
        )
    lines = [["Job", "Size", *map(str, counts)], ["---"] * 2 + ["---:"] * len(counts)]
    return markdown(
        lines + [[*job, *(found.get(count, "") for count in counts)] for job, found in times.items()]
    )


def growth_table(rows: list[Row]) -> str:
    """For one backend's rows, in pairs. The memory is what a call takes besides its inputs."""
    lines = [["Job", "From", "To", "Time", "Memory"], ["---"] * 3 + ["---:"] * 2]
    for small, large in zip(rows[::2], rows[1::2], strict=True):
        before, after = (row["times"].get("Trine") for row in (small, large))
        factors = [
            f"{figure(after[kind] / before[kind] if after[kind] else 1)}x" if before and after else "failed"
            for kind in ("warm", "peak_bytes")
        ]
        lines.append([small["job"], small["size"], large["size"], *factors])
    return markdown(lines)
