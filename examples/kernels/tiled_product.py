"""A matrix product: each point is a group of lanes, which computes one tile from tiles that they share."""

import trine as tr

TILE = 16


@tr.kernel(fma=True)
def multiply_tiles(top, left, a, b, out):
    (height, depth), width = a.shape, b.shape[1]
    of_a, of_b, sums = [tr.local((TILE, TILE), out.dtype) for _ in range(3)]
    for start in range(0, depth, TILE):
        for y, x in tr.lanes(TILE, TILE):
            of_a[y, x] = a[top + y, start + x] if top + y < height and start + x < depth else 0
            of_b[y, x] = b[start + y, left + x] if start + y < depth and left + x < width else 0
        for y, x in tr.lanes(TILE, TILE):
            sums[y, x] = sum((of_a[y, k] * of_b[k, x] for k in range(TILE)), sums[y, x])
    for y, x in tr.lanes(TILE, TILE):
        if top + y < height and left + x < width:
            out[top + y, left + x] = sums[y, x]


def product(a, b):
    out = tr.empty((a.shape[0], b.shape[1]), dtype=tr.result_type(a, b), device=a.device)
    multiply_tiles([range(0, extent, TILE) for extent in out.shape], a, b, out)
    return out


if __name__ == "__main__":
    a, b = tr.random.default_rng(0).random((2, 50, 50))
    print(f"agrees with @ on {a.device}: {tr.allclose(product(a, b), a @ b)}")
