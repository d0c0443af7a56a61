"""Binary files of named arrays: NumPy's .npz, MATLAB's .mat and PyTorch's .pt."""

import math
import warnings
from functools import partial
from typing import Any

import numpy as np

from graphaudit.errors import InputError, import_extra
from graphaudit.readers import npy
from graphaudit.readers.bundle import Bundle
from graphaudit.readers.files import File, check_claimed_nodes, check_expansion, members, reading


def open_npz(file: File) -> Bundle:
    inside = {key.removesuffix(".npy"): member for key, member in members(file).files.items()}
    return Bundle(
        file.name,
        {key: partial(npy.read_array, member) for key, member in inside.items()},
        {key: partial(npy.read_edges, member) for key, member in inside.items()},
        partial(check_claimed_nodes, file),
    )


def open_mat(file: File) -> Bundle:
    from scipy import io

    with reading(file.name, "a MATLAB 5 file"), file.open_seekable() as stream:
        variables = {key: (shape, kind) for key, shape, kind in io.whosmat(stream)}

    def load(key: str) -> Any:
        shape, kind = variables[key]
        check_expansion(file.name, file.size, max(shape) if kind == "sparse" else math.prod(shape))
        with reading(file.name, "a MATLAB 5 file"), file.open_seekable() as stream:
            value = io.loadmat(stream, variable_names=[key], spmatrix=False)[key]
            if hasattr(value, "check_format"):
                value.check_format(full_check=True)
            return np.array([cell.item() for cell in value.flat]) if kind == "cell" else value

    arrays = {key: partial(load, key) for key in variables}
    if "local_info" in variables and "label" not in variables:
        # Facebook100: the second column is gender, stored unsigned with 0 for unknown.
        arrays["label"] = partial(lambda: load("local_info")[:, 1].astype(np.int64) - 1)
        arrays["features"] = partial(_other_attributes, arrays["local_info"])
    return Bundle(file.name, arrays, check_nodes=partial(check_claimed_nodes, file))


def _other_attributes(load: Any) -> Any:
    """Facebook100's attributes other than gender, one-hot."""
    from scipy import sparse

    codes = [np.unique(column, return_inverse=True)[1] for column in np.delete(load(), 1, 1).T]
    return sparse.hstack([sparse.eye_array(c.max() + 1, format="csr")[c] for c in codes], "csr")


def load_pt(file: File) -> Any:
    """A tensor, a dict of tensors or a PyG Data object. No other class is let in."""
    torch = import_extra("torch", "pyg", f"Reading {file.name}")
    try:
        from torch_geometric.data import data, storage
    except ImportError:
        allowed = []
    else:
        allowed = [data.Data, data.DataEdgeAttr, data.DataTensorAttr, storage.GlobalStorage]
    with reading(file.name, "a PyTorch file"), file.open_seekable() as stream:
        try:
            with (
                torch.serialization.safe_globals(allowed),
                warnings.catch_warnings(action="ignore"),
            ):
                return torch.load(stream, map_location="cpu", weights_only=True)
        except torch.serialization.pickle.UnpicklingError as error:
            raise InputError(
                f"{file.name} is damaged, or holds objects that could run code when loaded.",
                "save plain tensors, a dict of tensors, or a PyG Data object of tensors",
            ) from error
