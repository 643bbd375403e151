"""Random array programs, checked against their unfused selves, the serial backend and NumPy.

`python -m random_programs 0:2000` runs those seeds; TRINE_BACKEND and TRINE_JIT choose the backend and tier.
With `--whole`, it runs the programs of the package `whole`.
"""

from .checking import Disagreement, check
from .generation import generate
from .shrinking import report, shrink

__all__ = ["Disagreement", "check", "generate", "report", "shrink"]
