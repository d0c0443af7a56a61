"""Read NumPy's .npy and .npz files and PyTorch's .pt files, without running code from them."""

import math
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy_format

from graphaudit import budget
from graphaudit.errors import InputError, import_extra
from graphaudit.kernels import matrices, parallel
from graphaudit.kernels.types import Array
from graphaudit.model.table import SAMPLE_ROWS, Batch, Parts, Table, row_locator, stored_reader
from graphaudit.readers.contents import NamedArrays
from graphaudit.readers.files import (
    File,
    check_claimed_nodes,
    check_expansion,
    reading,
    zip_members,
)
from graphaudit.readers.formats.matrices import edge_list

_CHUNK_BYTES = 1 << 22


def _read_header(file: File, stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """Return the shape, whether the order is Fortran's, and the dtype, after checking them."""
    is_version_1 = npy_format.read_magic(stream) == (1, 0)
    read = npy_format.read_array_header_1_0 if is_version_1 else npy_format.read_array_header_2_0
    shape, is_fortran, dtype = read(stream)
    if dtype.hasobject:
        raise InputError(
            f"{file.name} holds pickled Python objects, and loading those could run code.",
            "save the array as numbers or as text, such as with array.astype(str)",
        )
    claimed = math.prod(shape) * max(dtype.itemsize, 1)
    check_expansion(file.name, file.size, claimed if file.compression else 0)
    if claimed > file.size and not file.compression:
        raise ValueError(f"its header claims {claimed:,} bytes and it has {file.size:,}")
    return shape, is_fortran, dtype


def read_array(file: File) -> Array:
    with reading(file.name, "a NumPy array"):
        with file.open() as stream:
            shape, _, dtype = _read_header(file, stream)
        budget.claim(math.prod(shape) * dtype.itemsize, f"Reading {file.name}")
        with file.open() as stream:
            return npy_format.read_array(_ReadOnlyStream(stream), allow_pickle=False)


def map_array(file: File) -> Array:
    """Read an array, memory-mapping a numeric matrix if it is large or in a plain file."""
    with reading(file.name, "a NumPy array"), file.open() as stream:
        shape, is_fortran, dtype = _read_header(file, stream)
        size = math.prod(shape) * dtype.itemsize
        if len(shape) == 2 and size and dtype.kind in "biuf":
            if file.plain_path:
                offset = stream.tell()
                return matrices.map_file(stream, shape, dtype, offset=offset, by_column=is_fortran)
            if not matrices.fits_in_memory(size):
                parts = (part.stop - part.start for part in parallel.blocks(size, _CHUNK_BYTES))
                return matrices.map_buffers(
                    map(stream.read, parts), shape, dtype, by_column=is_fortran
                )
    return read_array(file)


class _ReadOnlyStream:
    """A stream without `fileno`, which NumPy would use to bypass the decompressor."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.read = stream.read


def read_edges(file: File, *, by_columns: bool = False) -> Table:
    """Return the edges in an (edges, 2) or (2, edges) array. A large array is streamed."""
    with reading(file.name, "a NumPy array"), file.open() as stream:
        shape, is_fortran, dtype = _read_header(file, stream)
    if len(shape) != 2 or min(shape) != 2 or max(shape) <= parallel.BLOCK or file.compression:
        return edge_list(file.name, read_array(file), by_columns=by_columns)
    rows = max(shape)
    interleaved = (shape[1] == 2) != is_fortran

    def parts(wanted: Sequence[int]) -> Parts:
        with reading(file.name, "a NumPy array"), ExitStack() as stack:
            streams = [stack.enter_context(file.open()) for _ in range(1 if interleaved else 2)]
            for number, stream in enumerate(streams):
                _read_header(file, stream)
                stream.seek(stream.tell() + number * rows * dtype.itemsize)
            for block in parallel.blocks(rows):
                count = (block.stop - block.start) * (2 if interleaved else 1)
                buffers = [
                    np.frombuffer(stream.read(count * dtype.itemsize), dtype, count)
                    for stream in streams
                ]
                endpoints = buffers[0].reshape(-1, 2).T if interleaved else buffers
                columns = [endpoints[position] for position in wanted]
                yield partial(Batch, columns, row_locator(file.name, block.start))

    return Table(
        name=file.name,
        columns=("source", "target"),
        parts=parts,
        stored_columns=stored_reader(file.name, rows, parts),
        sample=lambda position: next(parts([position]))().columns[0][:SAMPLE_ROWS].tolist(),
        rows=rows,
    )


def open_npz(file: File) -> NamedArrays:
    npy_files = {
        key.removesuffix(".npy"): member for key, member in zip_members(file).files.items()
    }
    return NamedArrays(
        file.name,
        {key: partial(read_array, member) for key, member in npy_files.items()},
        {key: partial(read_edges, member) for key, member in npy_files.items()},
        {key: partial(map_array, member) for key, member in npy_files.items()},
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
