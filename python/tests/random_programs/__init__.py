"""Random array programs, checked against their unfused selves, the serial backend and NumPy.

`python -m random_programs 0:2000` runs those seeds; TRINE_BACKEND and TRINE_JIT choose the backend and tier.
With `--whole`, it runs the programs of the package `whole`, and with `--compiled`, those as functions.
"""

from .checking import Disagreement, check, first_failure
from .generation import generate
from .shrinking import report, shrink

__all__ = ["Disagreement", "check", "first_failure", "generate", "report", "shrink"]
