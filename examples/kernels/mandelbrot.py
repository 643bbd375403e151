"""The Mandelbrot set: a loop whose length differs from point to point."""

import trine as tr


@tr.kernel(fma=True)
def mandelbrot(row, column, turns, left, top, step, limit):
    cx, cy = left + column * step, top - row * step
    x = y = 0.0
    count = limit
    for turn in range(limit):
        if x * x + y * y > 4:
            count = turn
            break
        x, y = x * x - y * y + cx, 2 * x * y + cy
    turns[row, column] = count


if __name__ == "__main__":
    turns = tr.empty((31, 79), tr.int32)
    mandelbrot(turns.shape, turns, -2.2, 0.57, 0.038, 100)
    print(
        "\n".join(
            "".join(" .:#"[(count > 5) + (count > 15) + (count == 100)] for count in row)
            for row in turns.tolist()
        )
    )
