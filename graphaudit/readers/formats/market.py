"""Matrix Market files."""

import io
from dataclasses import replace

from graphaudit.readers.contents import Network
from graphaudit.readers.files import File, check_claimed_nodes, reading
from graphaudit.readers.formats.matrices import adjacency


def read_market(file: File, *, first_id: int) -> Network:
    from scipy.io import mminfo, mmread

    file.claim(4)
    with reading(file.name, "a Matrix Market file"):
        with file.open() as stream:
            content = stream.read() + b"\n"
        rows, columns, entries, _, _, symmetry = mminfo(io.BytesIO(content))
        check_claimed_nodes(file, max(rows, columns))
        if entries > len(content) or b"\0" in content:
            raise ValueError(f"it does not hold the {entries:,} entries that its header claims")
        matrix = mmread(io.BytesIO(content), spmatrix=False)
    network = adjacency(file.name, matrix, first_id=first_id)
    return network if symmetry == "general" else replace(network, directed=False)
