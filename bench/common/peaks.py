"""The peak memory of the calls inside a `with` block."""

import tracemalloc

import trine as tr


class TrinePeak:
    """The most bytes that Trine's arrays take inside a `with` block, beyond those that they took before."""

    def __enter__(self) -> None:
        tr.reset_peak_bytes()
        self._held = tr.stats()["bytes_in_use"]

    def __exit__(self, *_: object) -> None:
        self.bytes = tr.stats()["peak_bytes"] - self._held


class NumpyPeak:
    """The same for NumPy's arrays. It does not see the scratch memory of compiled routines."""

    def __enter__(self) -> None:
        tracemalloc.start()

    def __exit__(self, *_: object) -> None:
        self.bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
