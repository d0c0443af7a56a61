"""Files that hold arrays or an object, by their suffix."""

from collections.abc import Callable
from typing import Any

from graphaudit.readers.files import File
from graphaudit.readers.formats import binary, json_files, matlab, networks, npy

LOADERS: dict[str, Callable[[File], Any]] = {
    ".npz": binary.open_npz,
    ".mat": matlab.open_mat,
    ".npy": npy.read_array,
    ".pt": binary.load_pt,
    ".json": json_files.load_json,
    **dict.fromkeys(networks.SUFFIXES, networks.load_network),
}


def loaded(thing: Any) -> Any:
    """The content of such a file; a table's file, and an object, stay as they are."""
    if isinstance(thing, File) and thing.suffix in LOADERS:
        return LOADERS[thing.suffix](thing)
    return thing
