"""Kernels in CUDA C."""

from collections.abc import Sequence
from typing import Any

from .. import _core
from .._typing import DeviceLike, ShapeLike


class RawKernel:
    """A `__global__` function in CUDA C. It runs only on the CUDA backend, and nothing checks its indices.

    `name` may have a namespace and template arguments. The options are NVRTC's.
    """

    def __init__(self, code: str, name: str, options: Sequence[str] = ()) -> None:
        if isinstance(options, str):
            raise TypeError("RawKernel: options is a sequence of strings, not one string")
        self.code = code
        self.name = name
        self.options = tuple(options)
        self._kernel = _core.RawKernel(code, name, self.options)

    def __reduce__(self) -> tuple[type["RawKernel"], tuple[str, str, tuple[str, ...]]]:
        return RawKernel, (self.code, self.name, self.options)

    def compile(self, device: DeviceLike | None = None) -> None:
        """The first launch on a device does this. CompileError has the compiler's log."""
        self._kernel.compile(_core.checked_device(device))

    def __call__(
        self, grid: ShapeLike, block: ShapeLike, args: Sequence[Any], *, shared_mem: int = 0
    ) -> None:
        """Launches it, with one to three extents, from x to z, for the grid and for the block.

        Each argument is checked against its parameter. A number is converted to the parameter's type. An
        array must have the pointer's type, and be row-major unless that points to const.
        """
        if not isinstance(args, tuple | list):
            raise TypeError(f"{self.name}: args must be a tuple, not {type(args).__name__}")
        self._kernel.launch(grid, block, tuple(args), shared_mem)
