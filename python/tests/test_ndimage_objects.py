"""Binary morphology, labels, measurements and distances."""

import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.ndimage
from images import assert_matches, check, picture, specks

import trine as tr
from trine import ndimage

LOPSIDED = [[0, 1, 1, 0], [1, 0, 1, 0], [0, 0, 1, 1]]


def test_generate_binary_structure():
    for rank, connectivity in [(0, 1), (1, 0), (2, 1), (3, 2), (4, 9)]:
        check("generate_binary_structure", rank, connectivity)


@pytest.mark.parametrize("name", ["binary_erosion", "binary_dilation", "binary_opening", "binary_closing"])
def test_binary_morphology(name):
    x = specks((20, 70), 0.9 if name in ("binary_erosion", "binary_opening") else 0.1)
    check(name, x * 2.5, iterations=2)
    check(name, x, LOPSIDED, mask=specks(x.shape, 0.8, 1), border_value=1, origin=(1, -1))
    check(name, x, [0, 0], axes=[1])


def test_steps_go_on_until_nothing_changes():
    seed = np.arange(100) == 20
    check("binary_dilation", seed, iterations=0, mask=np.arange(100) != 90)
    assert ndimage.binary_dilation(seed, iterations=10**12).all()
    with pytest.raises(ValueError, match="never settles"):
        ndimage.binary_dilation(seed, [1, 0, 1], iterations=0)


@pytest.mark.parametrize("structure", [None, np.ones((3, 3)), [[0, 1, 0], [1, 1, 0], [0, 0, 0]]])
def test_binary_fill_holes(structure):
    check("binary_fill_holes", specks((70, 50), 0.5), structure)


@pytest.mark.parametrize("shape", [(), (0, 4), (100,), (3, 90), (300, 400), (34, 9, 11)])
def test_label(shape):
    check("label", specks(shape, 0.59))
    check("label", specks(shape, 0.4 if len(shape) < 3 else 0.12), np.ones((3,) * len(shape)))


@pytest.mark.parametrize("bits", [0b0000, 0b0001, 0b1010, 0b0110, 0b0111, 0b1101])
def test_label_with_any_symmetric_structure(bits):
    half = [bits >> place & 1 for place in range(4)]
    check("label", specks((70, 40), 0.6), np.reshape([*half, 0, *half[::-1]], (3, 3)))


def test_label_with_more_links_than_one_launch_takes():
    check("label", specks((5, 6, 7, 8), 0.05), np.ones((3, 3, 3, 3)))


def test_a_long_winding_object_is_one():
    snake = np.zeros((301, 400), bool)
    snake[:, ::2] = snake[0, 1::4] = snake[-1, 3::4] = True
    for x in (snake, snake.T):
        labels, count = ndimage.label(x)
        assert count == 1
        assert_matches(labels, x.astype("int32"))


def test_labels_must_fit_the_output():
    out = tr.empty(510, "uint8")
    assert ndimage.label(np.arange(510) % 2, output=out) == 255 == out[-1]
    with pytest.raises(OverflowError, match="too many objects"):
        ndimage.label(np.arange(512) % 2, output="uint8")


def test_validation_finds_no_race():
    program = """if True:
        import numpy as np, trine as tr
        x = np.random.default_rng(0).random((70, 50)) < 0.6
        tr.eval(*tr.ndimage.label(x), tr.ndimage.binary_fill_holes(x), tr.ndimage.distance_transform_edt(x))
        assert tr.stats()["launches_validated"] > 0 or tr.default_device().name == "serial"
    """
    subprocess.run([sys.executable, "-c", program], env=os.environ | {"TRINE_VALIDATE": "serial"}, check=True)


@pytest.mark.parametrize("shape", [(), (50,), (30, 70), (5, 6, 7)])
def test_find_objects(shape):
    labels = picture(shape, "int16") // 2 - 3
    for most in (0, 5, 200):
        assert ndimage.find_objects(labels, most) == scipy.ndimage.find_objects(labels, most)


@pytest.mark.parametrize("index", [None, 2, [1, 2, 3], [3, 0, 3, 40], [-1, 2, 10**9], [2.0]])
@pytest.mark.parametrize("name", ["sum_labels", "mean", "center_of_mass"])
def test_measurements(name, index):
    x = picture((3, 1100), "uint8")
    labels = picture((1, 220), "int32", 1).repeat(5, axis=1) // 40 - (name == "mean")
    with np.errstate(invalid="ignore"):
        expected = getattr(scipy.ndimage, name)(x, labels, index)
    assert_matches(tr.asarray(getattr(ndimage, name)(x, labels, index)), expected)


def test_measurements_of_everything_and_of_nothing():
    x = picture((4, 5))
    for name in ("sum_labels", "mean", "center_of_mass"):
        check(name, x)
    assert ndimage.center_of_mass(x, x > 100, []).shape == (0, 2)
    assert ndimage.sum_labels(x[:0], x[:0] > 0, [1]).tolist() == [0]


@pytest.mark.parametrize("shape", [(), (0, 3), (600,), (70, 530), (9, 66, 5)])
@pytest.mark.parametrize("share", [0.6, 0.997, 1])
def test_distance_transform(shape, share):
    x = specks(shape, share)
    check("distance_transform_edt", x, return_indices=True)
    check("distance_transform_edt", x, [0.3, 1.7, 1.1][: max(len(shape), 1)])


def test_distances_may_go_to_given_arrays():
    distances, indices = tr.empty(3), tr.empty((1, 3), "int32")
    assert ndimage.distance_transform_edt([1, 1, 0], 2, True, True, distances, indices) is None
    assert (distances.tolist(), indices.tolist()) == ([4, 2, 0], [[2, 2, 2]])


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        ("binary_erosion(x, [1])", tr.ShapeError, "structure must have 2 axes"),
        ("binary_erosion(x, mask=x.T)", tr.ShapeError, "mask"),
        ("binary_erosion(x, origin=2)", ValueError, "origin"),
        ("binary_erosion(x, iterations=1.5)", TypeError, "integer"),
        ("generate_binary_structure(99, 1)", ValueError, "rank"),
        ("label(x, x)", tr.ShapeError, r"\(3, 3\)"),
        ("label(x, [[1, 1, 0]] * 3)", ValueError, "not symmetric"),
        ("label(x * 1j)", TypeError, "complex"),
        ("find_objects(x)", TypeError, "integers"),
        ("mean(x, x.T)", tr.ShapeError, "mean"),
        ("center_of_mass(x[0], x)", tr.ShapeError, "labels"),
        ("distance_transform_edt(x, [1, 2, 3])", tr.ShapeError, "sampling"),
        ("distance_transform_edt(x, float('nan'))", ValueError, "sampling"),
        ("distance_transform_edt(x, return_distances=False)", ValueError, "must be true"),
        ("distance_transform_edt(x, indices=x)", ValueError, "return_indices"),
    ],
)
def test_bad_input(call, error, words):
    with pytest.raises(error, match=words):
        eval(call, dict(vars(ndimage)), {"x": tr.ones((3, 4))})
