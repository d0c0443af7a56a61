"""Read binary files of named arrays: NumPy's .npz and PyTorch's .pt."""

import warnings
from functools import partial
from typing import Any

from graphaudit.errors import InputError, import_extra
from graphaudit.readers.contents import Bundle
from graphaudit.readers.files import File, check_claimed_nodes, members, reading
from graphaudit.readers.formats import npy


def open_npz(file: File) -> Bundle:
    npy_files = {key.removesuffix(".npy"): member for key, member in members(file).files.items()}
    return Bundle(
        file.name,
        {key: partial(npy.read_array, member) for key, member in npy_files.items()},
        {key: partial(npy.read_edges, member) for key, member in npy_files.items()},
        {key: partial(npy.map_array, member) for key, member in npy_files.items()},
        partial(check_claimed_nodes, file),
    )


def load_pt(file: File) -> Any:
    """Load a tensor, a dict of tensors or a PyG Data object. Other classes are rejected."""
    torch = import_extra("torch", "pyg", f"Reading {file.name}")
    try:
        from torch_geometric.data import data, hetero_data, storage
    except (ImportError, OSError):
        allowed = []
    else:
        allowed = [data.Data, data.DataEdgeAttr, data.DataTensorAttr, storage.GlobalStorage]
        allowed += [hetero_data.HeteroData, storage.BaseStorage]
        allowed += [storage.NodeStorage, storage.EdgeStorage]
    with reading(file.name, "a PyTorch file"), file.open_seekable() as stream:
        try:
            with (
                torch.serialization.safe_globals(allowed),
                warnings.catch_warnings(action="ignore"),
            ):
                return torch.load(stream, map_location="cpu", weights_only=True)
        except torch.serialization.pickle.UnpicklingError as error:
            if "torch_geometric" in str(error):
                import_extra("torch_geometric.data", "pyg", f"Reading {file.name}")
            raise InputError(
                f"{file.name} is damaged, or holds objects that could run code when loaded.",
                "save plain tensors, a dict of tensors, or a PyG Data object of tensors",
            ) from error
