"""Blends a cat's face into a cup of coffee by Poisson image editing, with pictures that scikit-image ships.

Inside a region, the result has the Laplacian of the cat, and at its edge the colours of the coffee. That is a
sparse system with an unknown for each pixel, which conjugate gradients solve for each colour.
"""

import argparse

import numpy as np
import skimage.data
from matplotlib.figure import Figure

import trine as tr
from trine import sparse

WINDOW = np.s_[62:222, 188:388]  # Where the face goes in the picture of the cup.


def laplacian(height: int, width: int) -> sparse.csr_array:
    """Four times each pixel less its neighbours, with the pixels in row-major order."""
    down, across = (
        sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n)) for n in (height, width)
    )
    return sparse.kron(down, sparse.eye_array(width)) + sparse.kron(sparse.eye_array(height), across)


def ellipse(height: int, width: int) -> tr.Array:
    """A mask that keeps clear of the border."""
    y, x = tr.linspace(-1, 1, height), tr.linspace(-1, 1, width)
    return y[:, None] ** 2 + x**2 < 0.9


def blend(source: tr.Array, target: tr.Array, region: tr.Array) -> tr.Array:
    """The target, with the source's gradients in the region. The pictures have one shape."""
    pixels = tr.flatnonzero(region)
    count = len(pixels)
    pick = sparse.csr_array((tr.ones(count), pixels, tr.arange(count + 1)), (count, region.size))
    rows = pick @ laplacian(*region.shape)
    result = tr.where(region[..., None], 0.0, target).reshape(region.size, -1)
    # The known pixels move to the right side.
    matrix, right_sides = rows @ pick.T, rows @ (source.reshape(result.shape) - result)
    for colour in range(result.shape[1]):
        values, info = sparse.linalg.cg(matrix, right_sides[:, colour], rtol=1e-8)
        if info != 0:
            raise RuntimeError(f"no convergence in {info} iterations")
        result[:, colour] += pick.T @ values
    return result.reshape(target.shape)


def pictures() -> tuple[tr.Array, tr.Array]:
    """The face, in the shape of the window, and the cup, with levels from 0 to 1."""
    cat, cup = (tr.asarray(picture) / 255 for picture in (skimage.data.chelsea(), skimage.data.coffee()))
    return tr.image.resize(cat[20:300, 75:425], cup[WINDOW].shape[1::-1]), cup


def plot(path: str, **panels: tr.Array) -> None:
    figure = Figure(figsize=(12, 4.4), layout="constrained")
    for axes, (title, picture) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        axes.imshow(np.asarray(picture.clip(0, 1)))
        axes.set_title(title)
        axes.set_axis_off()
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plot", nargs="?", default="poisson.png", help="the file to write")
    path = parser.parse_args().plot
    face, cup = pictures()
    region = ellipse(*face.shape[:2])
    pasted, blended = cup.copy(), cup.copy()
    pasted[WINDOW] = tr.where(region[..., None], face, cup[WINDOW])
    blended[WINDOW] = blend(face, cup[WINDOW], region)
    print(f"Poisson on {blended.device}: {region.sum()} pixels blended")
    plot(path, Pasted=pasted, Blended=blended)


if __name__ == "__main__":
    main()
