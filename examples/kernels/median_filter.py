"""A 5 x 5 median filter: each point partly sorts its window, in a local array."""

import trine as tr

SIDE = 5


@tr.kernel
def median(y, x, image):
    height, width = image.shape
    window = tr.local(SIDE * SIDE, image.dtype)
    for down in range(SIDE):
        row = min(max(y + down - SIDE // 2, 0), height - 1)
        for across in range(SIDE):
            window[down * SIDE + across] = image[row, min(max(x + across - SIDE // 2, 0), width - 1)]
    # These loops have constant bounds and index a small array, so they are unrolled.
    middle = len(window) // 2
    for low in range(middle + 1):
        for high in range(low + 1, len(window)):
            a, b = window[low], window[high]
            window[low], window[high] = min(a, b), max(a, b)
    return window[middle]


if __name__ == "__main__":
    specks = tr.random.default_rng(0).random((240, 320)) < 0.05
    image = tr.where(specks, 255, tr.full(specks.shape, 100, tr.uint8))
    print(f"brightest pixel on {image.device}: {image.max()}, then {median(image.shape, image).max()}")
