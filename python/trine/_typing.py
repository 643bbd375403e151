"""Names for the kinds of argument."""

from collections.abc import Sequence
from typing import Literal, SupportsFloat, SupportsIndex, TypeAlias

import numpy.typing as npt

from ._core import Array, Device

Number: TypeAlias = complex | SupportsFloat
ArrayLike: TypeAlias = Array | npt.ArrayLike
DTypeLike: TypeAlias = npt.DTypeLike
DeviceLike: TypeAlias = Device | str
ShapeLike: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Arrays: TypeAlias = Sequence[ArrayLike] | Array
Axes: TypeAlias = ShapeLike | None
Order: TypeAlias = Literal["C", "F", "A", "K"] | None
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
IndexMode: TypeAlias = Literal["raise", "wrap", "clip"]
Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
