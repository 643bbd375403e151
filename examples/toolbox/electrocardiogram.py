"""From the raw samples of an electrocardiogram to its beats and a spectrogram, all on one device.

The recording is the one that PyWavelets ships: 1,024 samples with three beats. It comes with no sample rate,
so 360 a second is assumed, as is common.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pywt.data

import trine as tr

RATE = 360.0
MAINS = 60.0


class Analysis(NamedTuple):
    clean: tr.Array
    beats: tr.Array  # The sample at the top of each R wave.
    pulse: tr.Array  # In beats a minute.
    frequencies: tr.Array
    times: tr.Array
    decibels: tr.Array


def recording(repeats: int) -> tr.Array:
    return tr.tile(tr.asarray(pywt.data.ecg()), repeats)


def band(x: tr.Array, low: float, high: float) -> tr.Array:
    """It runs both ways, so that no wave is delayed. The coefficients stay on the host, which reads them."""
    sos = tr.signal.butter(2, [low, high], "band", output="sos", fs=RATE, device="serial")
    return tr.signal.sosfiltfilt(sos, x)


def find_beats(clean: tr.Array) -> tr.Array:
    # A QRS complex is steep, so this band has much of it, and little of the P and T waves.
    envelope = abs(tr.signal.hilbert(band(clean, 8, 25)))
    complexes, _ = tr.signal.find_peaks(envelope, height=0.4 * envelope.max(), distance=0.25 * RATE)
    reach = round(0.05 * RATE)
    nearby = tr.clip(complexes[:, None] + tr.arange(-reach, reach + 1), 0, len(clean) - 1)
    return tr.take_along_axis(nearby, clean[nearby].argmax(axis=1, keepdims=True), axis=1)[:, 0]


def analyse(raw: tr.Array) -> Analysis:
    b, a = tr.signal.iirnotch(MAINS, 30, fs=RATE, device="serial")
    # The band leaves out the drift of the baseline, and the noise of the muscles.
    clean = band(tr.signal.filtfilt(b, a, tr.signal.detrend(raw)), 0.5, 40)
    beats = find_beats(clean)
    frequencies, times, power = tr.signal.spectrogram(clean, RATE, "hann", nperseg=64, noverlap=56, nfft=128)
    return Analysis(clean, beats, 60 * RATE / tr.diff(beats).mean(), frequencies, times, 10 * tr.log10(power))


def plot(raw: tr.Array, analysis: Analysis, path: Path) -> None:
    from matplotlib.figure import Figure

    clean, beats, _, frequencies, times, decibels = map(np.asarray, analysis)
    seconds = np.arange(len(clean)) / RATE
    figure = Figure(figsize=(9, 7), layout="constrained")
    top, middle, bottom = figure.subplots(3, sharex=True)
    top.plot(seconds, np.asarray(raw), linewidth=1)
    top.set(ylabel="raw")
    middle.plot(seconds, clean, linewidth=1)
    middle.plot(seconds[beats], clean[beats], "o", label="beats")
    middle.set(ylabel="filtered")
    middle.legend()
    mesh = bottom.pcolormesh(times, frequencies, decibels, vmin=decibels.max() - 60)
    bottom.set(xlabel="time (s)", ylabel="frequency (Hz)", ylim=(0, 60))
    figure.colorbar(mesh, ax=bottom, label="power density (dB)")
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plot", type=Path, nargs="?", default=Path("electrocardiogram.png"))
    parser.add_argument("--repeats", type=int, default=1, help="of the recording (default: %(default)s)")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("the recording must be taken at least once")
    raw = recording(options.repeats)
    analysis = analyse(raw)
    plot(raw, analysis, options.plot)
    beats, pulse = len(analysis.beats), float(analysis.pulse)
    print(f"electrocardiogram on {raw.device}: {beats} beats, {pulse:.0f} a minute")


if __name__ == "__main__":
    main()
