import numpy as np
import pytest
import scipy.signal
from oracle import assert_same, each, sample, whole, with_nans
from real_data import ecg
from with_scipy import assert_refused, check_signal

import trine as tr

# SciPy warns of a prominence or a width of 0.
pytestmark = pytest.mark.filterwarnings("ignore:some peaks have")

ANY = (None, None)
EVERYTHING = {"plateau_size": ANY, "height": ANY, "threshold": ANY, "prominence": ANY, "width": ANY}
RAMP = np.arange(3000)
SIGNALS = {
    "noise": sample(3000, "float64"),
    "walk": np.cumsum(sample(5001, "float64")),
    "plateaus": np.repeat(whole(900, "int16"), whole(900, "uint8", 1)),
    "gaps": with_nans(np.cumsum(sample(3000, "float64")), 0.01),
    "swelling": RAMP * np.sin(RAMP),
    "fading": (RAMP * np.sin(RAMP))[::-1].astype("float32"),
    "ecg": ecg(),
}


def by_the_rule(x, distance):
    kept = []
    for peak in sorted(scipy.signal.find_peaks(x)[0], key=lambda place: (x[place], place), reverse=True):
        if not kept or np.abs(np.array(kept) - peak).min() >= distance:
            kept.append(peak)
    return np.array(sorted(kept), "int64")


@each("name", SIGNALS)
def test_properties(name):
    for options in [{}, {"wlen": 130.5, "rel_height": 1}, {"wlen": 3, "rel_height": 0}, {"rel_height": 1.5}]:
        check_signal("find_peaks", SIGNALS[name], **EVERYTHING, **options)


@each("name", SIGNALS)
def test_distances(name):
    for distance in [1, 3, 7.5, 16, 40, 333, np.inf]:
        assert_same(
            tr.signal.find_peaks(SIGNALS[name], distance=distance)[0], by_the_rule(SIGNALS[name], distance)
        )


def test_conditions_apply_in_turn():
    x = SIGNALS["noise"]
    bounds = {"height": (RAMP / 3000, 2.5), "threshold": 0.1, "prominence": (1, 4), "width": (None, 2)}
    check_signal("find_peaks", x, distance=5, **bounds, layout="reversed")
    check_signal("find_peaks", x, height=9, distance=5, width=1)
    check_signal("find_peaks", SIGNALS["plateaus"], plateau_size=(2, 3))


def test_short_signals():
    for x in [[], [1], [0, 1], [0, 1, 0], [0, 1, 1], [1, 1, 0], [0, 1, 1, 0]]:
        check_signal("find_peaks", np.array(x, "float64"), distance=2, **EVERYTHING)
    check_signal("find_peaks", np.array([0, np.inf, np.inf, 0, 1, -np.inf]))


def test_a_long_plateau_and_distant_bases():
    x = np.concatenate([[-1], np.zeros(40_000), np.ones(30_001), np.zeros(20_000), [-2, 0]])
    peaks, properties = tr.signal.find_peaks(x, width=0)
    found = [
        part.tolist() for part in (peaks, *map(properties.get, ["left_bases", "right_bases", "prominences"]))
    ]
    assert found == [[55_001], [0], [90_002], [2]]


def test_errors():
    assert_refused(tr.signal, "find_peaks(x.reshape(10, 10))", ".*1-d")
    assert_refused(tr.signal, "find_peaks(x, distance=0.5)", "the distance must be at least 1, not 0.5")
    assert_refused(
        tr.signal, "find_peaks(x, height=x[:9])", "a bound of height must be a number or have shape"
    )
    assert_refused(tr.signal, "find_peaks(x, prominence=1, wlen=1)", "wlen must be above 1, not 1")
    assert_refused(
        tr.signal, "find_peaks(x, width=1, rel_height=-1)", "rel_height must be at least 0, not -1"
    )
    with pytest.raises(TypeError, match="find_peaks: not defined for complex128"):
        tr.signal.find_peaks([1j])
