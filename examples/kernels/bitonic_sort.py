"""A bitonic sort: each point is a group of lanes, which sort one row in an array that they share."""

import trine as tr


@tr.kernel
def sort_rows(row, x):
    """In place. A row's length must be a power of two, up to 1,024."""
    tile = tr.local(x.shape[1], x.dtype)
    length = len(tile)
    for t in tr.lanes(length):
        tile[t] = x[row, t]
    run = 2
    while run <= length:
        gap = run // 2
        while gap > 0:
            for t in tr.lanes(length):
                partner = t ^ gap
                if partner > t and (tile[t] > tile[partner]) == (t & run == 0):
                    tile[t], tile[partner] = tile[partner], tile[t]
            gap //= 2
        run *= 2
    for t in tr.lanes(length):
        x[row, t] = tile[t]


if __name__ == "__main__":
    rows = tr.random.default_rng(0).random((20, 256), dtype=tr.float32)
    expected = tr.sort(rows)
    sort_rows(len(rows), rows)
    print(f"sorted on {rows.device}: {tr.array_equal(rows, expected)}")
