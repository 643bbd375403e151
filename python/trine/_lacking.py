"""The errors for NumPy's names that Trine lacks, which say what to use."""

import functools
import importlib
import sys
from typing import NoReturn

_NUMBERS_ONLY = "Trine's arrays hold only numbers of up to double precision; keep such data in NumPy's"
_ADVICE = {
    **dict.fromkeys(("matrix", "asmatrix", "bmat"), "use a 2-d array, and @ for its products"),
    **dict.fromkeys(("nditer", "nested_iters", "ndenumerate"), "use array expressions, or trine.kernel"),
    **dict.fromkeys(("longdouble", "clongdouble", "float128", "complex256"), _NUMBERS_ONLY),
    **dict.fromkeys(("str_", "bytes_", "char", "strings", "object_", "void"), _NUMBERS_ONLY),
    **dict.fromkeys(("datetime64", "timedelta64", "isnat", "rec", "recarray", "record"), _NUMBERS_ONLY),
    **dict.fromkeys(
        ("seterr", "geterr", "seterrcall"), "Trine gives no floating-point warnings; test isfinite"
    ),
    "frompyfunc": "use trine.vectorize",
    "ma": "pass where= to a reduction, or mark the gaps with NaN and use nanmean and its kin",
    "memmap": "map the file with numpy.memmap, and pass that to trine.asarray",
    "poly1d": "use polyval, polyadd and their kin on arrays of coefficients",
    "einsum_path": "trine.einsum chooses its order itself",
    "testing": "numpy.testing takes Trine's arrays through numpy.asarray",
}


def refuse(submodule: str, name: str) -> NoReturn:
    """Raises AttributeError, with advice if NumPy's module of that name has the attribute."""
    message = f"module 'trine{submodule}' has no attribute {name!r}"
    if not name.startswith("_") and name in dir(importlib.import_module("numpy" + submodule)):
        fallback = f"to run it on the host, call numpy{submodule}.{name} on numpy.asarray(x)"
        message += ": " + _ADVICE.get(name, fallback)
    raise AttributeError(message)


def install() -> None:
    """A `__getattr__` in a module's source would make type checkers take every name for one that exists."""
    for submodule in ("", ".fft", ".linalg"):
        vars(sys.modules["trine" + submodule])["__getattr__"] = functools.partial(refuse, submodule)
