"""Runs examples/toolbox/electrocardiogram.py."""

import subprocess
import sys

import numpy as np
from PIL import Image
from real_data import ecg

import trine as tr
from examples import example

program = example("electrocardiogram", "toolbox")

# The R waves tower over all else, so they are the highest samples in the thirds of the recording.
R_WAVES = np.array([start + ecg()[start : start + 340].argmax() for start in (0, 340, 680)])


def cost_of(repeats):
    """The bytes that the analysis downloads, and those that it takes at its peak."""
    raw = program.recording(repeats)
    tr.eval(raw)
    tr.reset_peak_bytes()
    before = tr.stats()
    analysis = program.analyse(raw)
    tr.eval(*analysis)
    after = tr.stats()
    assert all(part.device == raw.device for part in analysis)
    return after["bytes_downloaded"] - before["bytes_downloaded"], after["peak_bytes"] - before[
        "bytes_in_use"
    ]


def test_it_finds_the_beats_through_hum_and_drift():
    seconds = np.arange(5 * 1024) / program.RATE
    spoiled = ecg(5 * 1024) + 200 * np.sin(2 * np.pi * 60 * seconds) + 400 * np.sin(seconds / 2)
    want = (R_WAVES + 1024 * np.arange(5)[:, None]).ravel()
    for raw in [program.recording(5), tr.asarray(spoiled)]:
        beats = np.asarray(program.analyse(raw).beats)
        assert beats.shape == want.shape
        assert np.abs(beats - want).max() <= 1


def test_samples_stay_on_the_device_and_memory_grows_with_them():
    (few_downloaded, few_peak), (downloaded, peak) = cost_of(4), cost_of(32)
    # Only the filters' 30 coefficients and the counts of peaks are read. One recording has 4,096 bytes.
    assert max(few_downloaded, downloaded) <= 512
    assert few_peak < peak <= 8 * few_peak * 1.05


def test_it_plots(tmp_path):
    done = subprocess.run(
        [sys.executable, program.__file__, tmp_path / "plot.png"], capture_output=True, text=True, check=True
    )
    pulse = 60 * program.RATE / np.diff(R_WAVES).mean()
    assert done.stdout == f"electrocardiogram on {tr.default_device()}: 3 beats, {pulse:.0f} a minute\n"
    assert np.asarray(Image.open(tmp_path / "plot.png").convert("L")).std() > 10
