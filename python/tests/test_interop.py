"""Other libraries give for Trine's arrays what they give for NumPy's, as docs/interop.md says."""

import numpy as np
import pytest
from oracle import each

import trine as tr

VALUES = np.random.default_rng(0).random((8, 6))


@each(
    "call",
    [
        "d.rolling(t=3).mean()",
        "d.rolling(t=3, center=True, min_periods=1).max()",
        "d.differentiate('t')",
        "d.dot(d, dim='t')",
        "d.weighted(d).mean('t')",
        "d.groupby(d.t % 2).mean()",
        "d.coarsen(t=2).mean()",
    ],
)
def test_xarray(call):
    xarray = pytest.importorskip("xarray")
    want, got = (
        eval(call, {"d": xarray.DataArray(x, dims=("t", "s"), coords={"t": np.arange(8)})}).data
        for x in (VALUES, tr.asarray(VALUES))
    )
    assert isinstance(got, tr.Array)
    np.testing.assert_allclose(got, want, rtol=1e-13)


def test_einops():
    einops = pytest.importorskip("einops.array_api")
    got = einops.reduce(tr.asarray(VALUES), "(a b) c -> c a", "max", a=2)
    assert got.tolist() == VALUES.reshape(2, 4, 6).max(1).T.tolist()


@each(
    "call",
    [
        "plot(x[0], x[1])",
        "scatter(x[0], x[1], c=x[2])",
        "hist(x[0])",
        "imshow(x)",
        "contourf(x)",
        "quiver(x, x)",
    ],
)
def test_matplotlib(call):
    figures, agg = map(pytest.importorskip, ["matplotlib.figure", "matplotlib.backends.backend_agg"])

    def picture(x):
        canvas = agg.FigureCanvasAgg(figures.Figure(figsize=(2, 2)))
        eval(f"axes.{call}", {"axes": canvas.figure.subplots(), "x": x})
        canvas.draw()
        return np.array(canvas.buffer_rgba())

    np.testing.assert_array_equal(picture(tr.asarray(VALUES)), picture(VALUES))


def test_pillow():
    image, pixels = pytest.importorskip("PIL.Image"), (VALUES * 255).astype("uint8")
    np.testing.assert_array_equal(image.fromarray(np.asarray(tr.asarray(pixels))), pixels)


def test_pandas():
    pandas, x = pytest.importorskip("pandas"), tr.asarray(VALUES)
    x = x if x.device.uses_host_memory else np.asarray(x)
    assert pandas.DataFrame(x).equals(pandas.DataFrame(VALUES))
    assert pandas.Series(x[0]).equals(pandas.Series(VALUES[0]))
