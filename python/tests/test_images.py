import cv2
import numpy as np
import pytest
import scipy.ndimage
from oracle import WIDTHS, assert_same, assert_within, double, each, pairs, roundings, sample, whole
from PIL import Image
from real_data import photographs

import trine as tr

BLENDS = {"bilinear": cv2.INTER_LINEAR, "area": cv2.INTER_AREA}
OUTSIDES = {"clamp": "nearest", "wrap": "grid-wrap", "border": "grid-constant"}

# OpenCV blends integers in fixed point.
LEVELS_FROM_OPENCV = 1
# Rounding gives half a level. The rest is for sums in float32, of up to 2**15.
LEVELS_FROM_EXACT = 0.51
# OpenCV can hold a coordinate in float32. Each such rounding moves a result by the coordinate's error times
# the range of the data, and there is one along each axis.
OPENCV_ROUNDINGS = 2
# The same for our own coordinates, in float64: the step, its multiple, and the weight, along each axis.
COORDINATE_ROUNDINGS = 6
# Of the largest value, along each axis of `sample`: the weight and its complement, two products and a sum.
BLEND_ROUNDINGS = 3

# From 37 high and 53 wide, as (width, height): down, up, mixed, one axis alone, and to a line or a pixel.
SIZES = [
    (20, 11),
    (52, 36),
    (54, 38),
    (131, 90),
    (106, 111),
    (100, 13),
    (17, 80),
    (53, 9),
    (70, 37),
    (1, 1),
    (40, 1),
]


def weights(source, target, method):
    """The share of each source pixel in each target pixel, from whole numbers."""
    places, pixels = np.arange(target)[:, None], np.arange(source)
    if method == "bilinear":
        centres = np.clip((2 * places + 1) * source - target, 0, 2 * target * (source - 1))
        return np.maximum(2 * target - np.abs(centres - 2 * target * pixels), 0) / (2 * target)
    starts, ends = places * source, (places + 1) * source
    if method == "two":  # The second of two pixels stands for all the rest of the area.
        first = starts // target
        share = np.minimum((first + 1) * target - starts, source) / source
        return (pixels == first) * share + (pixels == first + 1) * (1 - share)
    return (
        np.maximum(np.minimum(ends, (pixels + 1) * target) - np.maximum(starts, pixels * target), 0) / source
    )


def check_blend(x, size, method, a=None, note=""):
    """Against the closed form, for (..., height, width, channels)."""
    __tracebackhide__ = True
    (height, width), rule = x.shape[-3:-1], method
    if method == "area" and (size[0] > width or size[1] > height):
        rule = "two"
    down, across = weights(height, size[1], rule), weights(width, size[0], rule)
    exact = np.einsum("yh,xw,...hwc->...yxc", down, across, double(x), optimize=True)
    bound = LEVELS_FROM_EXACT
    if x.dtype.kind == "f":
        reach = max(height, width, *size) * np.ptp(double(x)) + np.abs(double(x)).max()
        bound = roundings(exact, x.dtype, 1) + roundings(reach, "float64", COORDINATE_ROUNDINGS)
    got = tr.image.resize(x if a is None else a, size, interpolation=method)
    assert_within(got, exact, bound, x.dtype, f"{method} of {note or x.shape} to {size}")


def check_with_opencv(x, method, dsize=None, **factors):
    __tracebackhide__ = True
    want = double(cv2.resize(x, dsize, interpolation=BLENDS[method], **factors))
    bound = LEVELS_FROM_OPENCV
    if x.dtype.kind == "f":
        bound = roundings(max(x.shape[:2]) * np.ptp(x), "float32", OPENCV_ROUNDINGS)
    got = tr.image.resize(x, dsize, interpolation=method, **factors)
    assert_within(got, want, bound, x.dtype, f"{method} of {x.shape} to {dsize or factors}")


def nearest_by_pillow(x, size):
    """Pillow resizes the pixels' numbers, so that any dtype and any channels can follow."""
    height, width = x.shape[-3:-1]
    numbers = Image.fromarray(np.arange(height * width, dtype="int32").reshape(height, width))
    rows, columns = np.divmod(np.asarray(numbers.resize(size, Image.Resampling.NEAREST)), width)
    return x[..., rows, columns, :]


# Resizing


def test_pixels_have_their_centres_halfway():
    x, want = np.arange(6, dtype="uint8")[None], np.array([[1, 4]], "uint8")
    for method in ["nearest", *BLENDS]:
        assert_same(tr.image.resize(x, (2, 1), interpolation=method), want, method)


@each("size", [(320, 213), (224, 224), (160, 61), (700, 500), (800, 100)])
@each("method", BLENDS)
def test_photographs(method, size):
    check_with_opencv(photographs()[0], method, size)
    check_with_opencv(photographs()[1, ..., 1].astype("float32") / 255, method, size)


@each("size", [(320, 213), (224, 224), (700, 500)])
def test_photographs_by_the_nearest_pixel(size):
    want = np.stack([Image.fromarray(x).resize(size, Image.Resampling.NEAREST) for x in photographs()])
    assert_same(tr.image.resize(photographs(), size, interpolation="nearest"), want)


@each("method", BLENDS)
def test_halved_photographs(method):
    batch = photographs()[:, :426]
    want = np.stack([cv2.resize(x, (320, 213), interpolation=BLENDS[method]) for x in batch])
    assert_within(
        tr.image.resize(batch, scale=0.5, interpolation=method), double(want), LEVELS_FROM_OPENCV, "uint8"
    )


@each("dtype", ["uint8", "uint16", "int16", "float32", "float64"])
@each("method", BLENDS)
def test_sizes_as_in_opencv(method, dtype):
    # Whole numbers are kept small, since OpenCV's error grows with them.
    x = sample((37, 53, 3), "uint8").astype(dtype)
    for size in SIZES:
        check_with_opencv(x, method, size)


@each("dtype", ["uint8", "int8", "uint16", "int16", "float16", "float32", "float64"])
@each("method", BLENDS)
def test_sizes_by_the_closed_form(method, dtype):
    for size in SIZES:
        check_blend(sample((37, 53, 3), dtype), size, method)
    for shape in [(1, 1, 1), (1, 9, 2), (9, 1, 2)]:
        check_blend(sample(shape, dtype), (4, 5), method)


@each("sizes", [(9, (51, 3)), (6, (34, 2)), (22, (18, 4))])
def test_an_area_that_starts_on_a_pixels_edge(sizes):
    """At these sizes, OpenCV's start is rounded to just below the edge, and takes the pixel before."""
    width, size = sizes
    check_with_opencv(sample((2, width, 3), "uint8"), "area", size)


def test_opencv_spellings():
    x = sample((20, 30, 3), "uint8")
    for name, flag in [*BLENDS.items(), ("linear", cv2.INTER_LINEAR)]:
        want = cv2.resize(x, (0, 0), fx=0.4, fy=0.4, interpolation=flag)
        for given in [name, flag]:
            got = tr.image.resize(x, (0, 0), fx=0.4, fy=0.4, interpolation=given)
            assert_within(got, double(want), LEVELS_FROM_OPENCV, x.dtype)
    got = tr.image.resize(x, (7, 9), interpolation=cv2.INTER_NEAREST_EXACT)
    assert_same(got, nearest_by_pillow(x, (7, 9)))
    with pytest.raises(ValueError, match="0 is not one of"):
        tr.image.resize(x, (7, 9), interpolation=cv2.INTER_NEAREST)


def test_a_score_of_64_bit_integers_does_not_wrap():
    assert tr.image.difference(np.zeros((1, 2), "uint64"), np.full((1, 2), 2**63, "uint64")).item() == 2.0**64


@each("method", BLENDS)
def test_factors(method):
    """A factor, and not the rounded size, sets the step."""
    x = sample((37, 53, 3), "uint8")
    for fx, fy in [(0.5, 0.5), (0.25, 0.25), (0.4, 0.625), (2, 2), (1.25, 0.5), (1, 4), (1.001, 1.001)]:
        check_with_opencv(x, method, fx=fx, fy=fy)
    want = np.asarray(tr.image.resize(x, fx=0.4, fy=0.4, interpolation=method))
    assert_same(tr.image.resize(x, scale=0.4, interpolation=method), want)


def test_nearest():
    x = sample((36, 54, 3), "uint8")
    # At most of these ratios, some centres fall exactly between two pixels.
    for size in [*SIZES, (27, 18), (9, 6), (21, 14), (81, 54), (45, 30), (15, 10)]:
        want = nearest_by_pillow(x, size)
        assert_same(tr.image.resize(x, size, interpolation="nearest"), want, f"to {size}")
        if int(cv2.__version__.partition(".")[0]) >= 5:  # Older ones round a tie differently.
            np.testing.assert_array_equal(cv2.resize(x, size, interpolation=cv2.INTER_NEAREST_EXACT), want)
    assert_same(tr.image.resize(x, fx=0.4, fy=1.3, interpolation="nearest"), nearest_by_pillow(x, (22, 47)))


@each("dtype", WIDTHS)
def test_nearest_moves_any_dtype(dtype):
    x = sample((2, 5, 7, 2), dtype, special=0.2)
    assert_same(tr.image.resize(x, (4, 11), interpolation="nearest"), nearest_by_pillow(x, (4, 11)))


@each("channels", range(1, 8))
def test_exact_halving(channels):
    for width in [2, 6, 8, 10, 16, 62, 64, 136]:
        x = sample((3, 6, width, channels), "uint8")
        x[0, :2] = 255
        sums = x.reshape(3, 3, 2, width // 2, 2, channels).sum(axis=(2, 4))
        want = ((sums + 2) // 4).astype("uint8")
        for method in BLENDS:
            assert_same(tr.image.resize(x, scale=0.5, interpolation=method), want, f"{method} of {x.shape}")


def test_halving_what_starts_at_an_odd_address():
    x = sample(1 + 4 * 16 * 3, "uint8")
    check_blend(x[1:].reshape(4, 16, 3), (8, 2), "area", tr.asarray(x)[1:].reshape(4, 16, 3))


@each("channels", range(1, 8))
def test_channels_and_batches(channels):
    for batch, dtype in [((), "uint8"), ((3,), "float32"), ((2, 3), "uint8")]:
        x = sample((*batch, 10, 14, channels), dtype)
        for size in [(7, 5), (5, 3), (17, 21)]:
            for method in BLENDS:
                check_blend(x, size, method)
            assert_same(tr.image.resize(x, size, interpolation="nearest"), nearest_by_pillow(x, size))


def test_resizing_views():
    for x, a, note in pairs(sample((2, 12, 16, 3), "uint8")):
        check_blend(x, (8, 6), "area", a, note)
        check_blend(x, (21, 7), "bilinear", a, note)
        assert_same(tr.image.resize(a, (5, 20), interpolation="nearest"), nearest_by_pillow(x, (5, 20)), note)


@each("method", ["nearest", *BLENDS])
def test_an_empty_batch_and_an_unchanged_size(method):
    assert_same(tr.image.resize(np.ones((0, 4, 4, 3)), (2, 3), interpolation=method), np.ones((0, 3, 2, 3)))
    x = sample((4, 5), "uint8")
    a = tr.asarray(x.copy())
    same = tr.image.resize(a, (5, 4), interpolation=method)
    a[...] = 0
    assert_same(same, x)


@each("dtype", ["uint8", "uint16", "int16"])
def test_the_brightest_level_stays(dtype):
    top = np.iinfo(dtype).max
    for shape, size in [
        ((37, 53), (20, 11)),
        ((37, 53), (131, 90)),
        ((700, 900), (1, 1)),
        ((3, 50_001), (2, 1)),
    ]:
        for method in BLENDS:
            got = tr.image.resize(np.full(shape, top, dtype), size, interpolation=method)
            assert_same(got, np.full(size[::-1], top, dtype), f"{method} of {shape}")


@each("method", BLENDS)
def test_nan_reaches_only_the_pixels_that_it_is_part_of(method):
    x = np.ones((8, 8, 3))
    x[3, 4, 1] = np.nan
    for side in [2, 4, 16]:
        shares = weights(8, side, method)
        want = np.ones((side, side, 3))
        want[np.outer(shares[:, 3], shares[:, 4]) > 0, 1] = np.nan
        assert_same(tr.image.resize(x, (side, side), interpolation=method), want)


# Sampling


def mapped(x, coordinates, interpolation, mode, border=0):
    """By SciPy, for data with channels."""
    options = {"order": int(interpolation == "linear"), "mode": OUTSIDES[mode], "cval": border}
    places = np.moveaxis(double(coordinates), -1, 0)
    channels = np.moveaxis(double(x), -1, 0)
    return np.stack([scipy.ndimage.map_coordinates(one, places, **options) for one in channels], axis=-1)


def check_sample(x, coordinates, interpolation="linear", mode="clamp", border=0, dtype=None, arrays=None):
    __tracebackhide__ = True
    dtype = dtype or x.dtype
    got = tr.image.sample(
        *(arrays or (x, coordinates)), interpolation=interpolation, mode=mode, border=border
    )
    count = BLEND_ROUNDINGS * coordinates.shape[-1] if interpolation == "linear" else 0
    bound = roundings(max(np.abs(double(x)).max(), abs(border)), dtype, count)
    assert_within(got, mapped(x, coordinates, interpolation, mode, border), bound, dtype)


def places_around(shape, count):
    """Up to twice the extent outside. They are in 64ths, so that some tie, and wrapping them is exact."""
    return np.round(np.random.default_rng(0).uniform(-2, 3, (*count, len(shape))) * shape * 64) / 64


@each("mode", OUTSIDES)
@each("interpolation", ["nearest", "linear"])
@each("rank", [1, 2, 3])
def test_sampling(rank, interpolation, mode):
    for shape in [(7, 5, 4), (1, 2, 1)]:
        x = sample((*shape[:rank], 3), "float64")
        places = places_around(shape[:rank], (2, 1500))
        places[1] = np.round(places[1]) / 2
        check_sample(x, places, interpolation, mode, border=2.5)


def test_a_turned_photograph():
    grid = np.moveaxis(np.mgrid[:427:3, :640:3], 0, -1) - [213, 320]
    turn = np.array([[np.cos(0.3), np.sin(0.3)], [-np.sin(0.3), np.cos(0.3)]])
    places = (grid @ turn + [213, 320]).astype("float32")
    check_sample(photographs()[0], places, mode="border", border=255, dtype="float32")


def test_shapes_of_samples():
    x, places = sample((7, 5, 1), "float64"), places_around((7, 5), (4,))
    want = np.asarray(tr.image.sample(x, places))
    assert_same(tr.image.sample(x[..., 0], places), want[:, 0])
    assert_same(tr.image.sample(x, places[0]), want[0])
    assert_same(tr.image.sample(x[..., 0], places[0]), want[0, 0])
    assert_same(tr.image.sample(x, np.ones((3, 0, 2))), np.ones((3, 0, 1)))


def test_sampling_views():
    data, places = pairs(sample((7, 5, 3), "float64")), pairs(places_around((7, 5), (50,)))
    for (x, a, _), (coordinates, b, _) in zip(data, places, strict=True):
        check_sample(x, coordinates, arrays=(a, b))


def test_dtypes_of_samples():
    large = np.array([2**62 + 1, -3, 2**62 + 3])
    got = tr.image.sample(large, [[0], [2], [3], [-1]], interpolation="nearest", mode="border", border=7)
    assert_same(got, np.array([large[0], large[2], 7, 7]))
    assert_same(tr.image.sample([2j, 4], [[0.25]]), np.array([1 + 1.5j]))


@each("interpolation", ["nearest", "linear"])
def test_wild_coordinates(interpolation):
    x, nan = np.array([10.0, 20, 30, 40, 50]), np.nan
    places = [2.0**31, -(2.0**31) - 1, 2.0**32 + 1, 2.0**63, -(2.0**64), 1e300, -1e300]
    wants = {
        "clamp": [x[-1 if place > 0 else 0] for place in places] + [50, 10, nan],
        "wrap": [x[int(place) % 5] for place in places] + [nan, nan, nan],
        "border": [-1] * len(places) + [-1, -1, nan],
    }
    coordinates = np.array([*places, np.inf, -np.inf, nan])[:, None]
    for mode, want in wants.items():
        assert_same(
            tr.image.sample(x, coordinates, interpolation=interpolation, mode=mode, border=-1),
            np.array(want),
            mode,
        )


def test_a_neighbour_of_no_weight_is_left_out():
    x = np.array([1, np.nan, 3, np.inf, 5])
    for mode in OUTSIDES:
        assert_same(tr.image.sample(x, np.arange(5.0)[:, None], mode=mode, border=np.nan), x, mode)


# Differences


@each("threshold", [0, 1, 20, 20.5, 255, 256])
def test_the_difference_of_photographs(threshold):
    a, b = photographs()
    gaps = cv2.absdiff(a, b)
    want = gaps[gaps >= threshold].sum(dtype="int64")
    assert_same(tr.image.difference(a, b, threshold=threshold), want)
    got = tr.image.difference(photographs(), np.stack([b, b]), threshold=threshold)
    assert_same(got, np.array([want, 0]))


@each("dtype", ["bool", "int8", "uint16", "int32"])
def test_differences_of_integers_do_not_wrap(dtype):
    a, b = (sample((2, 3, 9, 8, 3), dtype, seed, special=0.3) for seed in range(2))
    assert_same(tr.image.difference(a, b), np.abs(a.astype("int64") - b).sum(axis=(2, 3, 4)))


@each("dtype", ["float16", "float32", "float64"])
def test_differences_of_floats(dtype):
    a, b = (whole((3, 9, 8, 2), dtype, seed, limit=1000) / 4 for seed in range(2))
    a[1, 2, 3, 0] = np.nan
    gaps = np.abs(double(a) - b)
    want = np.where(gaps < 99.25, 0, gaps).sum(axis=(1, 2, 3)).astype(np.result_type(dtype, "float32"))
    assert_same(tr.image.difference(a, b, threshold=99.25), want)


def test_differences_of_views_and_empty_batches():
    other = sample((9, 8), "uint8", 1)
    for x, a, note in pairs(sample((9, 8), "uint8")):
        assert_same(tr.image.difference(a, other), np.abs(x.astype("int64") - other).sum(), note)
    assert_same(tr.image.difference(np.ones((0, 2, 2, 3)), np.ones((0, 2, 2, 3))), np.zeros(0))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("resize(ones(4), (2, 2))", tr.ShapeError, r"an image is \(height, width\) or .*, not \(4,\)"),
        ("resize(ones((0, 4)), (2, 2))", tr.ShapeError, r".* none of them 0, not \(0, 4\)"),
        ("resize(ones((4, 4, 0)), (2, 2))", tr.ShapeError, r".* none of them 0, not \(4, 4, 0\)"),
        ("resize(x)", ValueError, "give exactly one of dsize, scale, and fx with fy"),
        ("resize(x, (2, 2), scale=2)", ValueError, "give exactly one of"),
        ("resize(x, fx=2)", ValueError, "give exactly one of"),
        ("resize(x, scale=2, fy=2)", ValueError, "give exactly one of"),
        ("resize(x, (2, 2, 3))", ValueError, r"dsize is \(width, height\), not \(2, 2, 3\)"),
        ("resize(x, (2.5, 2))", TypeError, "expected an integer, not float"),
        ("resize(x, (0, 2))", ValueError, "the width cannot go from 6 to 0"),
        ("resize(x, (2, -1))", ValueError, "the height cannot go from 4 to -1"),
        ("resize(x, (2**31, 2))", ValueError, r"the width cannot go .* below 2\^31"),
        ("resize(x, scale=0.01)", ValueError, "the height cannot go from 4 to 0"),
        ("resize(x, scale=nan)", ValueError, "the height cannot go from 4 to nan"),
        (
            "resize(x, scale=2, interpolation='cubic')",
            ValueError,
            "'cubic' is not one of nearest, bilinear, area",
        ),
        ("resize(x.astype('int32'), scale=2)", TypeError, "int32 cannot be blended; cast it to a float"),
        ("resize(x + 1j, scale=2)", TypeError, "complex128 cannot be blended"),
        ("sample(x, 1.0)", tr.ShapeError, r"coordinates .* the shapes are \(\) and \(4, 6\)"),
        ("sample(x, ones((5, 3)))", tr.ShapeError, r"coordinates .* the shapes are \(5, 3\) and \(4, 6\)"),
        ("sample(ones((2, 2, 2, 2)), ones(4))", tr.ShapeError, ".* for n from 1 to 3"),
        ("sample(ones((2, 2, 2)), ones(1))", tr.ShapeError, ".* need data of n axes and perhaps channels"),
        ("sample(x[:0], ones(2))", tr.ShapeError, r"the data of shape \(0, 6\) is empty"),
        ("sample(x, [1j, 0])", TypeError, "coordinates cannot be complex128"),
        ("sample(x, ones(2), mode='mirror')", ValueError, "'mirror' is not one of clamp, wrap, border"),
        ("sample(x, ones(2), interpolation='area')", ValueError, "'area' is not one of nearest, linear"),
        ("sample(x, ones(2), border=1j)", TypeError, "a complex scalar cannot be float64"),
        ("sample(grey, ones(2), interpolation='nearest', border=256)", OverflowError, "256 is out of range"),
        ("difference(x, x.T)", tr.ShapeError, r"the images' shapes \(4, 6\) and \(6, 4\) differ"),
        ("difference(x, x[:1])", tr.ShapeError, "the images' shapes .* differ"),
        ("difference(x, grey)", TypeError, "the images' dtypes float64 and uint8 differ"),
        ("difference(x[:0], x[:0])", tr.ShapeError, ".* none of them 0"),
        ("difference(x, x, threshold=-1)", ValueError, "the threshold cannot be -1"),
        ("difference(x, x, threshold=nan)", ValueError, "the threshold cannot be nan"),
    ],
)
def test_errors(call, error, message):
    names = {"x": np.ones((4, 6)), "grey": np.ones((4, 6), "uint8"), "ones": np.ones, "nan": np.nan}
    with pytest.raises(error, match=f"{call.partition('(')[0]}: {message}"):
        eval(call, {**vars(tr.image), **names})
