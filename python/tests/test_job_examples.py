"""Runs the programs of examples/jobs, in both languages."""

import cv2
import numpy as np
import scipy.signal
from PIL import Image
from sklearn.datasets import load_sample_images

import trine as tr
from examples import program_runner

DEVICE = tr.default_device()

run = program_runner("jobs")


def test_bandpass(run):
    x = 1 + np.sin(np.pi * (np.array([[4], [40]]) + 0.5) / 128 * np.arange(3000))
    y = scipy.signal.sosfilt(scipy.signal.butter(5, [0.1, 0.9], btype="band", output="sos"), x)
    below, inside = (y[:, 1:-1] ** 2 - y[:, :-2] * y[:, 2:]).mean(axis=1)
    expected = f"band-pass on {DEVICE}: energy {below:.6f} below the band, {inside:.6f} inside it\n"
    assert run("bandpass").stdout == expected


def test_distances(run):
    # Two points of the unit sphere are 4/3 apart on average. The serial backend would take a minute for all.
    arguments, pairs = ([2000], 1_999_000) if DEVICE.name == "serial" else ([], 312_487_500)
    assert run("distances", *arguments).stdout == f"distances on {DEVICE}: {pairs} pairs, mean 1.33\n"


def test_currency(run):
    assert run("currency").stdout.splitlines() == [
        f"currency on {DEVICE}: dates [1 3] give [20. 15.]",
        "at the latest rate, dates [1 2 3] give [20. 40. 15.]",
    ]


def test_solve(run):
    # Point i of n sags by i (n + 1 - i) / 2.
    assert run("solve").stdout == f"solve on {DEVICE}: the middle sags by {50 * 51 / 2:.6f}\n"


def test_halve_reports_bad_files_and_does_the_rest(run, tmp_path):
    source, target = tmp_path / "photos", tmp_path / "small"
    source.mkdir()
    originals = load_sample_images().images
    photos = {f"{i:02}.png": originals[i % 2][i : 100 + 2 * i, :150] for i in range(35)}
    for name, photo in photos.items():
        Image.fromarray(photo).save(source / name)
    (source / "10-cut.png").write_bytes((source / "10.png").read_bytes()[:2000])
    (source / "notes.txt").write_text("not a photograph")

    done = run("halve", source, target, status=1)
    assert done.stdout == f"halved on {DEVICE}: 35 of 37 files\n"
    assert "10-cut.png: PNG: the file is truncated" in done.stderr
    assert "notes.txt: this is neither a PNG nor a JPEG file" in done.stderr
    assert f"[{'#' * 30}] 37/37" in done.stderr
    assert sorted(path.name for path in target.iterdir()) == sorted(photos)
    for name, photo in photos.items():
        expected = cv2.resize(photo, None, fx=0.5, fy=0.5)
        np.testing.assert_allclose(np.asarray(Image.open(target / name), int), expected, rtol=0, atol=1)


def test_halve_keeps_the_originals(run, tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    assert "would be overwritten" in run("halve", tmp_path, tmp_path / ".", status=1).stderr
    assert Image.open(tmp_path / "a.png").size == (8, 8)
