"""Brings SciPy's many spellings of an argument to the one that the extension takes."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._core import Array
from .._exchange import as_operand
from .._typing import ArrayLike

Window: TypeAlias = str | tuple[Any, ...] | float


def aliases(**others: str) -> dict[str, str]:
    """From each other name to the usual one."""
    return {alias: name for name, words in others.items() for alias in words.split()}


TRENDS = aliases(constant="c", linear="l")
_WINDOWS = aliases(
    barthann="brthan bth",
    bartlett="bart brt",
    blackman="black blk",
    blackmanharris="blackharr bkh",
    bohman="bman bmn",
    boxcar="box ones rect rectangular",
    chebwin="cheb",
    cosine="halfcosine",
    exponential="poisson",
    flattop="flat flt",
    gaussian="gauss gss",
    general_gaussian="general_gauss ggs",
    hamming="hamm ham",
    hann="han",
    kaiser="ksr",
    kaiser_bessel_derived="kbd",
    lanczos="sinc",
    nuttall="nutl nut",
    parzen="parz par",
    taylor="taylorwin",
    triang="triangle tri",
    tukey="tuk",
)


def one_of(word: str, choices: Sequence[str], operation: str) -> str:
    if word not in choices:
        raise ValueError(f"{operation}: {word!r} is not one of {', '.join(choices)}")
    return word


def coefficients(given: ArrayLike) -> Array:
    """They are read on the host, so they are not sent to a GPU. But a recording may use only one device."""
    device = None if _core.is_recording() else "serial"
    return given if isinstance(given, Array) else as_operand(given, device=device)


def named_window(window: Any) -> tuple[str, list[float], bool | None]:
    """The name, the parameters, and whether the name asks for a symmetric window or for a periodic one."""
    if not isinstance(window, str | tuple):
        window = ("kaiser", window)
    name, *parameters = (window,) if isinstance(window, str) else window or (None,)
    if not isinstance(name, str):
        raise ValueError(f"the window {window!r} does not start with a name")
    stem, _, suffix = name.rpartition("_")
    symmetric = {"symmetric": True, "periodic": False}.get(suffix)
    name = (name if symmetric is None else stem).replace(" ", "_")
    if name == "general_cosine" and len(parameters) == 1:
        parameters = list(parameters[0])
    return _WINDOWS.get(name, name), [math.nan if each is None else each for each in parameters], symmetric


def window_or_values(window: Any) -> Any:
    is_named = isinstance(window, str | tuple) or np.ndim(window) == 0
    return named_window(window) if is_named else window
