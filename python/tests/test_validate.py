import numpy as np
import pytest

import trine as tr

OTHERS = [backend.devices[0] for backend in tr.backends() if backend.devices and backend.name != "serial"]
pytestmark = pytest.mark.skipif(not OTHERS, reason="only the serial backend is usable")


def off_serial():
    return tr.default_device().name != "serial"


def test_it_runs_everywhere_on_copies():
    host, seen = np.linspace(0, 1, 1000), []

    def function(x, factor):
        seen.append(x.device.name)
        x *= factor
        return tr.sin(x).sum(), tr.argsort(-x), x / 0

    report = tr.validate(function, host, 3)
    assert report
    assert seen == ["serial", *OTHERS]
    assert [(each.device, each.result) for each in report.comparisons] == [
        (name, i) for name in OTHERS for i in range(3)
    ]
    assert host[-1] == 1


def test_arrays_in_containers_are_copied_too():
    state, seen = {"fields": [tr.ones(3), (np.ones(3), 2)]}, []

    def step(state):
        first, (second, factor) = state["fields"]
        first += second * factor
        seen.append((first.device.name, first.tolist()))
        return first

    assert tr.validate(step, state)
    assert seen == [(name, [3, 3, 3]) for name in ["serial", *OTHERS]]
    assert state["fields"][0].tolist() == [1, 1, 1]


def test_a_difference_is_placed_and_sized():
    def function():
        x = tr.full((2, 3), 8.0)
        x[1, 2] += 0.5 * off_serial()
        return x

    report = tr.validate(function, atol=0)
    assert not report
    assert report.comparisons[0].largest_difference == 0.5
    line = f"{OTHERS[0]}: result 0 DISAGREES by 0.5, of 8e-05 allowed: at (1, 2) it is 8.5"
    assert str(report).startswith(f"{line}, and on serial 8")
    assert tr.validate(function, rtol=1 / 16, atol=0)
    assert tr.validate(function, rtol=0, atol=0.5)
    assert not tr.validate(function, rtol=1 / 17, atol=0)


def test_a_large_element_does_not_excuse_a_small_one():
    report = tr.validate(lambda: tr.asarray([1e6 + 8 * off_serial(), 1.0 + 4 * off_serial()]))
    assert not report
    assert report.comparisons[0].largest_difference == 8
    assert "DISAGREES by 4, of 2e-05 allowed: at (1,) it is 5" in str(report)


@pytest.mark.parametrize("fill", [-1e9, -np.inf, np.nan, 0.0, 3e38 + 3e38j])
def test_by_default_an_element_that_cancels_is_judged_by_the_median(fill):
    def function(error):
        values = [-3.0, error * off_serial(), 2.0, 1.0, *[fill] * 20]
        return tr.asarray(values, dtype="complex64")

    assert tr.validate(function, 1.9e-5)
    assert not tr.validate(function, 2.1e-5)
    assert not tr.validate(function, 1.9e-5, atol=0)


@pytest.mark.parametrize(
    "function",
    [
        lambda: tr.asarray(2**62 + off_serial()),
        lambda: tr.asarray(np.nan if off_serial() else 1.0),
        lambda: tr.asarray(1.0 if off_serial() else np.inf),
        lambda: tr.asarray(complex(np.nan, 100 * off_serial())),
        lambda: tr.zeros(1 + off_serial()),
        lambda: tr.zeros(1, tr.float32 if off_serial() else tr.float64),
    ],
)
def test_no_tolerance_hides_these(function):
    assert not tr.validate(function, rtol=10, atol=10)


def test_misuse():
    elsewhere = tr.ones(3, device="serial")
    with pytest.raises(tr.DeviceError, match=f"a result is on serial in the run for {OTHERS[0]}"):
        tr.validate(lambda: elsewhere + 1)
    with pytest.raises(TypeError, match="must return Trine arrays, not float"):
        tr.validate(lambda: 1.0)
    with pytest.raises(ValueError, match="returned no array"):
        tr.validate(lambda: ())
    with pytest.raises(ZeroDivisionError):
        tr.validate(lambda: 1 / 0)
