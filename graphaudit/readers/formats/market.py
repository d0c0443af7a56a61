"""Matrix Market files."""

import io

from graphaudit.model.graph import Origin
from graphaudit.model.raw import RawGraph, edges_of_matrix
from graphaudit.readers.files import File, check_claimed_nodes, reading


def read_market(file: File, *, weighted: bool, first_id: int) -> RawGraph:
    from scipy.io import mminfo, mmread

    with reading(file.name, "a Matrix Market file"):
        with file.open() as stream:
            content = stream.read() + b"\n"
        rows, columns, entries, _, _, symmetry = mminfo(io.BytesIO(content))
        check_claimed_nodes(file, max(rows, columns))
        if entries > len(content) or b"\0" in content:
            raise ValueError(f"it does not hold the {entries:,} entries that its header claims")
        matrix = mmread(io.BytesIO(content), spmatrix=False)
    edges = edges_of_matrix(file.name, matrix, weighted=weighted, first_id=first_id)
    directed = None if symmetry == "general" else False
    return RawGraph(edges=edges, nodes=None, origin=Origin(name="", directed=directed))
