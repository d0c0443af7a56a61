"""MATLAB 5 files."""

import math
import pickle
import subprocess
import sys
from functools import partial
from typing import Any

import numpy as np

from graphaudit.graph import Array, Matrix
from graphaudit.readers.bundle import Bundle
from graphaudit.readers.files import File, check_claimed_nodes, check_expansion, reading

_KIND = "a MATLAB 5 file"
# SciPy's parser can crash on a damaged file, so it runs in a process of its own. What comes back
# is pickled by this script, not taken from the file.
_LOAD = """
import io, pickle, sys, scipy.io
source = sys.argv[1] or io.BytesIO(sys.stdin.buffer.read())
found = scipy.io.loadmat(source, appendmat=False, variable_names=sys.argv[2:], spmatrix=False)
pickle.dump(found, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
"""


def _load(file: File, keys: list[str]) -> dict[str, Any]:
    path = "" if file.path is None or file.compression else str(file.path)
    command = [sys.executable, "-P", "-c", _LOAD, path, *keys]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, bufsize=1 << 20, **pipes) as child:
        assert child.stdin and child.stdout
        with child.stdin, file.open() as stream:
            child.stdin.write(b"" if path else stream.read())
        if not child.stdout.peek(1):  # type: ignore[attr-defined]
            raise ValueError("it is damaged")
        return pickle.load(child.stdout)


def open_mat(file: File) -> Bundle:
    from scipy.io import whosmat

    with reading(file.name, _KIND):
        with file.open_seekable() as stream:
            variables = [entry for entry in whosmat(stream) if entry[0].isidentifier()]
        for _, shape, kind in variables:
            is_matrix = kind in ("sparse", "logical")
            check_expansion(file.name, file.size, max(shape) if is_matrix else math.prod(shape))
        loaded = _load(file, [key for key, _, _ in variables])

    def value(key: str, kind: str) -> Any:
        with reading(file.name, _KIND):
            if hasattr(found := loaded[key], "check_format"):
                found.check_format(full_check=True)
            return np.array([cell.item() for cell in found.flat]) if kind == "cell" else found

    arrays: dict[str, Any] = {key: partial(value, key, kind) for key, _, kind in variables}
    if "local_info" in arrays and "label" not in arrays:
        # Facebook100: the second column is gender, stored unsigned with 0 for unknown.
        arrays["label"] = lambda: loaded["local_info"][:, 1].astype(np.int64) - 1
        arrays["features"] = lambda: _one_hot(np.delete(loaded["local_info"], 1, axis=1))
    return Bundle(file.name, arrays, check_nodes=partial(check_claimed_nodes, file))


def _one_hot(attributes: Array) -> Matrix:
    from scipy import sparse

    codes = [np.unique(column, return_inverse=True)[1] for column in attributes.T]
    return sparse.hstack([sparse.eye_array(c.max() + 1, format="csr")[c] for c in codes], "csr")
