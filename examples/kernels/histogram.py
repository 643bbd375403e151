"""A histogram: many points add to one element."""

import trine as tr


@tr.kernel(fma=True)
def histogram(i, values, low, scale, counts):
    place = (values[i] - low) * scale
    if 0 <= place < len(counts):
        counts[int(place)] += 1  # Points may meet here, so Trine makes it atomic.


if __name__ == "__main__":
    values = tr.random.default_rng(0).standard_normal(100_000)
    counts = tr.zeros(8, tr.int64)
    histogram(len(values), values, -4.0, 1.0, counts)
    print(f"counts on {counts.device}: {counts}")
