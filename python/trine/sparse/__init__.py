"""Sparse matrices in the CSR and COO formats, with the names and arguments of `scipy.sparse`."""

from . import linalg as linalg
from ._arrays import coo_array, csr_array, issparse, sparray
from ._builders import diags_array, eye_array, kron

__all__ = ["coo_array", "csr_array", "diags_array", "eye_array", "issparse", "kron", "sparray"]
