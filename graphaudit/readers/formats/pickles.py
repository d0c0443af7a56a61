"""Read pickled NumPy arrays and SciPy CSR matrices, without running code from them.

Each pickled class is replaced by a stand-in that only records its state.
"""

import pickle
from collections import defaultdict
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from graphaudit.kernels.types import Array, Matrix

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class PickledState:
    """A stand-in for a pickled class that only records its state, so that no real code runs."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


_ALLOWED_CLASSES = {
    ("collections", "defaultdict"): defaultdict,
    ("__builtin__", "list"): list,
    ("numpy", "dtype"): PickledState,
    ("numpy", "ndarray"): PickledState,
    ("numpy.core.multiarray", "_reconstruct"): PickledState,
    ("numpy._core.multiarray", "_reconstruct"): PickledState,
    ("scipy.sparse.csr", "csr_matrix"): PickledState,
    ("scipy.sparse._csr", "csr_matrix"): PickledState,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ALLOWED_CLASSES:
            raise pickle.UnpicklingError(f"it refers to {module}.{name}, which could run code")
        return _ALLOWED_CLASSES[module, name]


def load(stream: IO[bytes]) -> Any:
    """Unpickle plain containers, in which each array or matrix is a `PickledState`."""
    return _Unpickler(stream, encoding="latin1").load()


def to_array(pickled: PickledState) -> Array:
    _, shape, pickled_dtype, fortran_order, data = pickled.state
    dtype = np.dtype(pickled_dtype.state[1].replace("|", "") + pickled_dtype.arguments[0])
    flat = np.frombuffer(data.encode("latin1") if isinstance(data, str) else data, dtype)
    return flat.reshape(shape, order="F" if fortran_order else "C")


def to_csr(pickled: PickledState) -> "csr_array":
    from scipy import sparse

    parts = tuple(to_array(pickled.state[part]) for part in ("data", "indices", "indptr"))
    matrix = sparse.csr_array(parts, shape=pickled.state["_shape"])
    matrix.check_format(full_check=True)
    return matrix


def load_csr_in_npy(stream: IO[bytes]) -> Matrix:
    """Read the matrix that `numpy.save` has pickled as the only item of an array of objects."""
    header = np.lib.format
    is_version_1 = header.read_magic(stream) == (1, 0)
    (header.read_array_header_1_0 if is_version_1 else header.read_array_header_2_0)(stream)
    (matrix,) = load(stream).state[-1]
    return to_csr(matrix)
