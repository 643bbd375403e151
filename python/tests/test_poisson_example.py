"""The program examples/toolbox/poisson.py."""

import runpy
import sys

import numpy as np
import pytest
import scipy.ndimage
from PIL import Image

import trine as tr
from examples import DIRECTORY

PATH = str(DIRECTORY.parent / "toolbox/poisson.py")


@pytest.fixture(scope="module")
def poisson():
    return runpy.run_path(PATH)


def inputs(poisson, step):
    face, cup = poisson["pictures"]()
    source, target = (picture[::step, ::step].copy() for picture in (face, cup[poisson["WINDOW"]]))
    arrays = source, target, poisson["ellipse"](*source.shape[:2])
    tr.eval(*arrays)
    return arrays


def test_the_result_solves_poissons_equation(poisson):
    arrays = inputs(poisson, 2)
    result, source, target, region = map(np.array, (poisson["blend"](*arrays), *arrays))
    np.testing.assert_array_equal(result[~region], target[~region])
    # With those values at the edge, only one picture has this Laplacian.
    got, wanted = (scipy.ndimage.laplace(picture, axes=(0, 1))[region] for picture in (result, source))
    np.testing.assert_allclose(got, wanted, rtol=0, atol=1e-7)
    assert abs(result - source)[region].mean() > 0.05


def test_only_numbers_cross_and_memory_follows_the_pixels(poisson):
    peaks = []
    for step in (4, 2, 1):
        arrays = inputs(poisson, step)
        tr.reset_peak_bytes()
        before = tr.stats()
        tr.eval(poisson["blend"](*arrays))
        after = tr.stats()
        peaks.append((after["peak_bytes"] - before["bytes_in_use"]) / arrays[0].nbytes)
    assert peaks[2] <= 1.1 * min(peaks) < 25
    # The solver reads a number now and then. The smallest array, the mask, has a byte for each pixel.
    assert (
        sum(after[way] - before[way] for way in ("bytes_uploaded", "bytes_downloaded")) < arrays[2].nbytes / 2
    )


def test_nothing_else_comes_to_the_host_before_the_plot(poisson, monkeypatch, tmp_path, capsys):
    names, downloads = poisson["main"].__globals__, []
    plot = names["plot"]

    def counting_plot(*arguments, **panels):
        tr.eval(*panels.values())
        downloads.append(tr.stats()["bytes_downloaded"] - before)
        plot(*arguments, **panels)

    monkeypatch.setitem(names, "plot", counting_plot)
    monkeypatch.setattr(sys, "argv", [PATH, str(tmp_path / "plot.png")])
    before = tr.stats()["bytes_downloaded"]
    poisson["main"]()
    assert downloads[0] < 160 * 200 / 2
    assert capsys.readouterr().out.startswith(f"Poisson on {tr.default_device()}: ")
    assert np.asarray(Image.open(tmp_path / "plot.png").convert("L")).std() > 50
