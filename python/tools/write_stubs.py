"""Writes trine/_functions.pyi from the C++ signatures of a built extension.

usage: PYTHONPATH=build/python python python/tools/write_stubs.py && ./dev format
"""

from pathlib import Path

from trine import _core

PATH = Path(__file__).parents[1] / "trine" / "_functions.pyi"
HEAD = """\
# The functions of _core whose types follow from their C++ signatures.
# python/tools/write_stubs.py writes this file.

from collections.abc import Iterable
from typing import Any, SupportsFloat, SupportsIndex

import numpy as np

from ._core import Array, Device, RandomStream
from ._typing import ArrayLike, Axes, DeviceLike, DTypeLike, Number, ShapeLike

"""


def stubs() -> str:
    lines = []
    for name, (*taken, given) in sorted(_core.annotations().items()):
        parameters = [f"{letter}: {each}" for letter, each in zip("abcdefghijkmn", taken, strict=False)]
        lines.append(f"def {name}({', '.join([*parameters, '/'] if taken else [])}) -> {given}: ...\n")
    return HEAD + "".join(lines)


if __name__ == "__main__":
    PATH.write_text(stubs())
