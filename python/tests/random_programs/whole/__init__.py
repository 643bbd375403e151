"""Random whole programs: loops of slice, mask and boundary writes, with reads at random points.

A program is Python source. It is run as written, one operation at a time, and by NumPy.
"""

from .checking import check, report
from .statements import generate

__all__ = ["check", "generate", "report"]
