"""Names for the kinds of argument."""

from collections.abc import Sequence
from typing import SupportsIndex, TypeAlias

import numpy.typing as npt

from ._core import Array, Device

Number: TypeAlias = bool | int | float | complex
ArrayLike: TypeAlias = Array | npt.ArrayLike
DTypeLike: TypeAlias = npt.DTypeLike
DeviceLike: TypeAlias = Device | str
ShapeLike: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Axes: TypeAlias = int | Sequence[int] | None
