"""What is found out about a case before it is timed. This takes most of a run, so processes share it."""

import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common.limits import TooSlowError, time_limit
from common.peaks import NumpyPeak, TrinePeak

from .catalogue import Case
from .from_cpp import CppTrial, cpp_cases
from .inputs import arrays_in, inputs_of
from .timing import NUMPY, TRINE, Trial, peer_library
from .translation import names_in

# It includes the compile of a first call.
MOST_PEER_SECONDS = 20
LACKING = (AttributeError, ImportError, NotImplementedError, RuntimeError, TypeError, ValueError)


class Row(NamedTuple):
    statement: str
    family: str
    elements: int
    problem: str | None = None  # Trine's
    has_peer: bool = False  # The peer may lack the function, or be too slow.
    peak_bytes: int = 0  # With the inputs.
    numpy_peak_bytes: int = 0
    seconds: float | None = None
    peer_seconds: float | None = None
    cpp_seconds: float | None = None

    @property
    def ratio(self) -> float | None:
        return self.peer_seconds / self.seconds if self.peer_seconds and self.seconds else None


def disagreement(results: list[np.ndarray], expected: list[np.ndarray], by_value: bool) -> str | None:
    kinds = [[(each.shape, each.dtype.name) for each in arrays] for arrays in (results, expected)]
    if kinds[0] != kinds[1]:
        return f"it gives {kinds[0]}, and not {kinds[1]}"
    for result, right in zip(results, expected, strict=True):
        if not by_value or np.array_equal(result, right):
            continue
        if right.dtype.kind not in "fc":
            return "its values are not NumPy's"
        tolerance = np.finfo(right.dtype).eps ** 0.5
        scale = np.abs(right).max(initial=0, where=np.isfinite(right))
        if not np.allclose(result, right, rtol=0, atol=tolerance * scale, equal_nan=True):
            return "its values are not NumPy's"
    return None


def checked_row(case: Case, elements: int, seed: int, library: Path | None = None) -> Row:
    """It also leaves the compiled kernels of Trine and of the peer in their caches on disk."""
    inputs, row = inputs_of(elements, seed), Row(case.ours, case.family, elements)
    # The workers share a device's memory.
    for each in TRINE, peer_library():
        each.release()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        peak, numpy_peak = TrinePeak(), NumpyPeak()
        expected = Trial(NUMPY, case.theirs, inputs, numpy_peak).results()
        try:
            # The first trial is interpreted, and the second runs the code that will be timed.
            for is_first in True, False:
                ours = Trial(TRINE, case.ours, inputs, peak)
                if problem := disagreement(ours.results(), expected, case.has_fixed_values):
                    return row._replace(problem=problem)
                if is_first:
                    ours.compile()
            if library and case in cpp_cases():
                results = CppTrial(library, case, inputs).results()
                if problem := disagreement(results, expected, case.has_fixed_values):
                    return row._replace(problem=f"from C++, {problem}")
        except Exception as error:
            return row._replace(problem=f"{type(error).__name__}: {error}")
        given = sum(part.nbytes for name in names_in(case) for part in arrays_in(inputs(name)).values())
        row = row._replace(peak_bytes=given + peak.bytes, numpy_peak_bytes=given + numpy_peak.bytes)
        try:
            if peer_library() is not NUMPY:
                with time_limit(MOST_PEER_SECONDS):
                    Trial(peer_library(), case.theirs, inputs)
        except (TooSlowError, *LACKING):
            return row
    return row._replace(has_peer=True)
