"""Heat in a cube whose faces keep their temperature: a 7-point stencil."""

import trine as tr


@tr.kernel(fma=True)
def diffuse(i, j, k, old, rate, new):
    i, j, k = i + 1, j + 1, k + 1  # It is launched over the interior.
    around = (
        old[i - 1, j, k]
        + old[i + 1, j, k]
        + old[i, j - 1, k]
        + old[i, j + 1, k]
        + old[i, j, k - 1]
        + old[i, j, k + 1]
    )
    new[i, j, k] = old[i, j, k] + rate * (around - 6 * old[i, j, k])


if __name__ == "__main__":
    old = tr.zeros((18, 18, 18), tr.float32)
    old[0] = 100
    new = old.copy()
    for _ in range(100):
        diffuse((16, 16, 16), old, 0.125, new)
        old, new = new, old
    print(f"temperature at the centre on {old.device}: {old[9, 9, 9]:.3f}")
