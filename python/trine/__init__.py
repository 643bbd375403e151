"""NumPy-style arrays on a GPU or on many cores, chosen at run time by TRINE_BACKEND.

It follows the Array API standard, and beyond that NumPy. Importing it starts no device and no thread.
"""

from math import e as e, inf as inf, nan as nan, pi as pi

from numpy import (
    bool as bool,
    bool_ as bool_,
    complex64 as complex64,
    complex128 as complex128,
    dtype as dtype,
    float16 as float16,
    float32 as float32,
    float64 as float64,
    int8 as int8,
    int16 as int16,
    int32 as int32,
    int64 as int64,
    intp as intp,
    newaxis as newaxis,
    uint8 as uint8,
    uint16 as uint16,
    uint32 as uint32,
    uint64 as uint64,
)

from . import (
    _core,
    _lacking,
    _methods,
    fft as fft,
    image as image,
    lib as lib,
    linalg as linalg,
    ndimage as ndimage,
    random as random,
    series as series,
    signal as signal,
    sparse as sparse,
    spatial as spatial,
    special as special,
)
from ._applying import *
from ._arrangement import *
from ._calculus import *
from ._compile import *
from ._core import Array as Array, Device as Device, Event as Event, Stream as Stream
from ._creation import *
from ._dtypes import *
from ._elementwise import *
from ._errors import *
from ._exchange import *
from ._files import *
from ._grids import *
from ._histograms import *
from ._index_arrays import *
from ._info import __array_namespace_info__ as __array_namespace_info__
from ._inspection import *
from ._joiners import *
from ._kernels import *
from ._manipulation import *
from ._memory import *
from ._numpy_names import *
from ._padding import *
from ._picking import *
from ._polynomials import *
from ._products import *
from ._reductions import *
from ._runtime import *
from ._scans import *
from ._sequences import *
from ._sets import *
from ._sorting import *
from ._statistics import *
from ._tensors import *
from ._text import *
from ._validation import *

ndarray = Array

__version__ = _core.version
__array_api_version__ = "2025.12"

_methods.install()
_lacking.install()
