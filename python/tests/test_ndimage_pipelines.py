"""Images inside compiled functions, and the example that counts coins."""

import runpy
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pytest
import skimage.data
import skimage.measure
from images import picture
from replaying import bits, replays
from test_residency import MOST_BYTES

import trine as tr
from trine import ndimage

matplotlib.use("agg")
EXAMPLE = str(Path(__file__).resolve().parents[2] / "examples/toolbox/coins.py")
measure = runpy.run_path(EXAMPLE)["measure"]


def pipeline(x):
    smooth = ndimage.median_filter(ndimage.gaussian_filter(ndimage.rotate(x, 20, order=1), 1), 3)
    solid = ndimage.binary_fill_holes(ndimage.binary_opening(smooth > 100, [[1, 1], [1, 1]]))
    labels, count = ndimage.label(solid)
    areas = ndimage.sum_labels(solid, labels, tr.arange(1, 9))
    return count, areas, ndimage.distance_transform_edt(solid), tr.signal.savgol_filter(x, 5, 2)


def test_a_pipeline_is_replayed():
    compiled = tr.compile(pipeline)
    with replays(2):
        for seed in range(3):
            x = tr.asarray(picture((40, 50), seed=seed))
            assert bits(compiled(x)) == bits(pipeline(x))


def test_a_replay_notices_new_weights():
    compiled = tr.compile(lambda x, weights: ndimage.correlate1d(x, weights))
    x = tr.arange(4.0)
    for scale in (1.0, 1.0, 2.0):
        assert compiled(x, tr.asarray([0, 0, scale])).tolist() == [scale * value for value in (1, 2, 3, 3)]


def test_the_example_finds_four_rows_of_six_coins():
    photograph = skimage.data.coins()
    labels, centres, diameters, brightness = map(np.asarray, measure(tr.asarray(photograph)))
    assert np.histogram(centres[:, 0], [0, 90, 160, 230, 303])[0].tolist() == [6, 6, 6, 6]
    regions = skimage.measure.regionprops(labels, photograph)
    assert len(regions) == 24
    assert all(region.eccentricity < 0.6 and region.solidity > 0.9 for region in regions)
    np.testing.assert_allclose(centres, [region.centroid for region in regions])
    np.testing.assert_allclose(diameters, [region.equivalent_diameter_area for region in regions])
    np.testing.assert_allclose(brightness, [region.intensity_mean for region in regions])


def test_the_example_plots(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [EXAMPLE, str(tmp_path / "coins.png")])
    runpy.run_path(EXAMPLE, run_name="__main__")
    assert capsys.readouterr().out.startswith(f"coins on {tr.default_device()}: 24, ")
    assert tr.image.read(tmp_path / "coins.png").shape[:2] == (450, 1100)


def test_the_example_stays_on_the_device_in_memory_that_grows_with_its_data():
    bytes_per_pixel = []
    for copies in (1, 3):
        # Mirror images meet without a seam.
        photograph = tr.asarray(np.pad(skimage.data.coins(), [(0, 0), (0, 384 * (copies - 1))], "symmetric"))
        tr.reset_peak_bytes()
        before = tr.stats()
        coins = measure(photograph)
        tr.eval(*coins)
        after = tr.stats()
        assert len(coins.centres) == 24 * copies
        assert sum(after[way] - before[way] for way in ("bytes_uploaded", "bytes_downloaded")) <= MOST_BYTES
        bytes_per_pixel.append((after["peak_bytes"] - before["bytes_in_use"]) / photograph.size)
        del coins
    assert bytes_per_pixel[1] == pytest.approx(bytes_per_pixel[0], rel=0.05)
    assert bytes_per_pixel[1] < 32
