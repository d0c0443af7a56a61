"""Read MATLAB 5 files."""

import math
import pickle
import signal
import sys
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from graphaudit import budget, footprint
from graphaudit.errors import MachineError
from graphaudit.kernels.types import Array, Matrix
from graphaudit.readers import read_errors
from graphaudit.readers.contents import NamedArrays
from graphaudit.readers.files import File, check_claimed_nodes, check_expansion, reading

_FORMAT_NAME = "a MATLAB 5 file"
# In the Amazon fraud graph, the first users have no label, although the file says 0.
_AMAZON_USERS, _AMAZON_UNLABELLED = 11_944, 3305
_EXIT_DAMAGED, _EXIT_NO_MEMORY = 65, 71  # EX_DATAERR and EX_OSERR of sysexits.h
_CRASH_SIGNALS = ("SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL", "SIGABRT")
_MIN_WINDOWS_CRASH_CODE = 0xC0000000
# SciPy's parser can crash on a damaged file, so it runs in a process of its own. What comes back
# is pickled by this script, not taken from the file.
_LOAD_SCRIPT = f"""
import errno, io, pickle, sys
try:
    import scipy.io
    source = open(sys.argv[1], "rb") if sys.argv[1] else io.BytesIO(sys.stdin.buffer.read())
    try:
        variables = scipy.io.loadmat(source, variable_names=sys.argv[2:], spmatrix=False)
    except (MemoryError, ImportError):
        raise
    except Exception as error:
        if getattr(error, "errno", None) not in (None, errno.EINVAL):
            raise
        sys.exit({_EXIT_DAMAGED})
    pickle.dump(variables, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
except MemoryError:
    sys.exit({_EXIT_NO_MEMORY})
"""


def _load_in_subprocess(file: File, keys: list[str]) -> dict[str, Any]:
    import subprocess
    import tempfile

    path = str(file.plain_path or "")
    command = [sys.executable, "-P", "-c", _LOAD_SCRIPT, path, *keys]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stderr=log, bufsize=1 << 20, **pipes) as child,
    ):
        assert child.stdin and child.stdout
        # Where the child ends early, its exit code says why.
        with suppress(BrokenPipeError), child.stdin, file.open() as stream:
            child.stdin.write(b"" if path else stream.read())
        with suppress(EOFError, pickle.UnpicklingError):
            return pickle.load(child.stdout)
        child.stdout.close()
        code = child.wait()
        log.seek(0)
        raise _subprocess_error(file.name, code, log.read().decode(errors="replace"))


def _subprocess_error(name: str, code: int, log: str) -> Exception:
    """Return the error for a failed load. Only a parser error or crash blames the file."""
    signal_name = {-number: number.name for number in signal.Signals}.get(code)
    if code == _EXIT_NO_MEMORY or "bad_alloc" in log:
        return read_errors.out_of_memory(name)
    if code == _EXIT_DAMAGED or signal_name in _CRASH_SIGNALS or code >= _MIN_WINDOWS_CRASH_CODE:
        return ValueError("it is damaged")
    if signal_name:
        return MachineError(
            f"{name} could not be read: the process that read it was killed by {signal_name}.",
            "the system does so when memory runs out; free some, and try again",
        )
    cause = log.strip().rpartition("\n")[2][:200].rstrip(".") or f"exit code {code}"
    return MachineError(
        f"{name} could not be read: the process that read it failed with {cause}.",
        "check the free memory, and that this Python can import scipy.io",
    )


def open_mat(file: File) -> NamedArrays:
    from scipy.io import whosmat

    with reading(file.name, _FORMAT_NAME):
        with file.open_seekable() as stream:
            entries = whosmat(stream)  # type: ignore[arg-type]
        variables = [entry for entry in entries if entry[0].isidentifier()]
        for _, shape, dtype in variables:
            is_matrix = dtype in ("sparse", "logical")
            check_expansion(file.name, file.size, max(shape) if is_matrix else math.prod(shape))
        cells = sum(math.prod(shape) for _, shape, dtype in variables if dtype != "sparse")
        has_sparse = any(dtype == "sparse" for _, _, dtype in variables)
        needed = footprint.matlab_file(cells, file.size if has_sparse else 0)
        budget.claim(needed, f"Reading {file.name}")
        loaded = _load_in_subprocess(file, [key for key, _, _ in variables])

    def read(key: str, dtype: str) -> Any:
        with reading(file.name, _FORMAT_NAME):
            if hasattr(array := loaded[key], "check_format"):
                array.check_format(full_check=True)
            return np.array([cell.item() for cell in array.flat]) if dtype == "cell" else array

    arrays: dict[str, Any] = {key: partial(read, key, dtype) for key, _, dtype in variables}
    if "local_info" in arrays and "label" not in arrays:
        # Facebook100: the second column is gender, stored unsigned with 0 for unknown.
        arrays["label"] = lambda: loaded["local_info"][:, 1].astype(np.int64) - 1
        arrays["features"] = lambda: _one_hot(np.delete(loaded["local_info"], 1, axis=1))
    if {"net_upu", "label"} <= arrays.keys() and loaded["label"].size == _AMAZON_USERS:
        labelled = np.arange(_AMAZON_USERS) >= _AMAZON_UNLABELLED
        arrays["label"] = lambda: np.where(labelled, loaded["label"].ravel().astype(np.int64), -1)
    return NamedArrays(file.name, arrays, check_nodes=partial(check_claimed_nodes, file))


def _one_hot(attributes: Array) -> Matrix:
    """One-hot encode each column, and join the results in one sparse matrix."""
    from scipy import sparse

    codes = [np.unique(column, return_inverse=True)[1] for column in attributes.T]
    blocks = [sparse.eye_array(code.max() + 1, format="csr")[code] for code in codes]
    return sparse.hstack(blocks, "csr")
