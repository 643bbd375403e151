"""Real data that installed packages ship. It is loaded once, and is read-only."""

from functools import cache

import numpy as np
import pywt.data
from sklearn.datasets import load_digits, load_sample_images


def _frozen(values):
    values = np.array(values, order="C")
    values.flags.writeable = False
    return values


@cache
def ecg(length=1024):
    """An electrocardiogram of 1,024 whole numbers, as float64, repeated to this length."""
    return _frozen(np.resize(pywt.data.ecg().astype("float64"), length))


@cache
def photographs():
    """Two of them, as uint8 (2, 427, 640, 3)."""
    return _frozen(load_sample_images().images)


@cache
def photograph_files():
    """The JPEG files behind `photographs`."""
    return tuple(load_sample_images().filenames)


@cache
def digits():
    """1,797 handwritten digits, each 64 whole numbers from 0 to 16, as float64."""
    return _frozen(load_digits().data)
