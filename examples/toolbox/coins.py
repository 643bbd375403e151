"""Counts and measures the coins in a photograph that scikit-image ships, and plots them.

usage: python coins.py [PLOT.png]
"""

import sys
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import skimage.data

import trine as tr
from trine import ndimage


class Coins(NamedTuple):
    labels: tr.Array
    centres: tr.Array
    diameters: tr.Array
    brightness: tr.Array


def measure(photograph: tr.Array) -> Coins:
    """Everything stays on the photograph's device."""
    smooth = ndimage.gaussian_filter(photograph, 1, output=tr.float32)
    # The light is uneven. A box that is wider than any coin fits only under the background.
    background = ndimage.grey_opening(smooth, size=71)
    solid = ndimage.binary_fill_holes(smooth - background > 45)
    labels, count = ndimage.label(ndimage.binary_opening(solid, iterations=6))
    each = tr.arange(1, count + 1, device=photograph.device)
    is_coin = labels > 0
    return Coins(
        labels,
        centres=ndimage.center_of_mass(is_coin, labels, each),
        diameters=2 * tr.sqrt(ndimage.sum_labels(is_coin, labels, each) / tr.pi),
        brightness=ndimage.mean(photograph, labels, each),
    )


def plot(photograph: tr.Array, coins: Coins) -> None:
    labels, centres, diameters, brightness = map(np.asarray, coins)
    _, (left, right) = plt.subplots(1, 2, figsize=(11, 4.5), layout="constrained")
    left.imshow(np.asarray(photograph), cmap="gray")
    left.contour(labels > 0, levels=[0.5], colors="tab:orange", linewidths=1)
    right.scatter(diameters, brightness)
    for number, (row, column) in enumerate(centres):
        left.text(column, row, str(number + 1), color="tab:red", ha="center", va="center", weight="bold")
        right.annotate(str(number + 1), (diameters[number], brightness[number] + 1))
    left.set(title=f"{len(centres)} coins", xticks=[], yticks=[])
    right.set(xlabel="diameter (pixels)", ylabel="mean brightness")


if __name__ == "__main__":
    photograph = tr.asarray(skimage.data.coins())
    coins = measure(photograph)
    plot(photograph, coins)
    smallest, largest = coins.diameters.min(), coins.diameters.max()
    print(
        f"coins on {photograph.device}: {len(coins.centres)}, {smallest:.0f} to {largest:.0f} pixels across"
    )
    if len(sys.argv) > 1:
        plt.savefig(sys.argv[1])
    else:
        plt.show()
