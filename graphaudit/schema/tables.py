"""An edge table and a node table as raw edges and nodes."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np

from graphaudit.errors import InputError
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Matrix
from graphaudit.model import names
from graphaudit.model.graph import Origin
from graphaudit.model.raw import EdgeBatch, NodeBatch, RawEdges, RawGraph, RawNodes, Scan
from graphaudit.model.table import Batch, Table
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File, Folder, reading
from graphaudit.readers.formats import sheets
from graphaudit.readers.formats.head import Head
from graphaudit.schema import columns, doubtful_lines, splits
from graphaudit.schema.edge_columns import edge_columns, end_label_columns
from graphaudit.schema.node_columns import ROW_ORDER, node_columns

_PARQUET = (".parquet", ".parq", ".pq")
_ARROW = (".arrow", ".feather", ".ipc", ".arrows")
_NOT_DATA = (".md", ".crc", ".html", ".pdf")


def data_files(place: File | Folder) -> dict[str, File]:
    if isinstance(place, File):
        return {"": place}
    files = {
        path: file
        for path, file in place.files.items()
        if file.size and file.suffix not in _NOT_DATA and file.stem not in ("readme", "license")
    }
    if not files:
        raise InputError(f"{place.name} holds no data files.", "check the path")
    return files


def _kind(file: File) -> str:
    if file.suffix in _PARQUET + _ARROW:
        return "parquet" if file.suffix in _PARQUET else "arrow"
    if file.suffix in sheets.SUFFIXES:
        return "sheet"
    with reading(file.name, "a table"), file.open() as stream:
        start = stream.read(6)
    return "parquet" if start[:4] == b"PAR1" else "arrow" if start == b"ARROW1" else "text"


def open_table(
    place: File | Folder, role: str, options: ReadOptions, peer: File | Folder | None = None
) -> Table:
    """The table in a file or a folder of parts. `role` is "edges" or "labels"."""
    files = data_files(place)
    one_of_each = {
        file.suffix if file.suffix[1:].isalpha() else "": file for file in files.values()
    }
    kinds = {_kind(file) for file in one_of_each.values()}
    if len(kinds) > 1:
        raise InputError(
            f"{place.name} mixes {' and '.join(sorted(kinds))} files.",
            "choose the parts with a glob, such as 'folder/*.parquet'",
        )
    if kinds & {"parquet", "arrow"}:
        from graphaudit.readers.formats.columnar import columnar_table

        return columnar_table(place.name, files, parquet="parquet" in kinds)
    from graphaudit.readers.formats.text import read_head, text_table

    texts = list(files.values())
    if "sheet" in kinds:
        texts = [sheets.sheet_for(file, role) for file in texts]

    quotes = not options.literal_quotes
    head = read_head(texts[0], quotes=quotes, of_nodes=role == "labels")

    def peer_head() -> Head | None:
        first = None if peer is None else next(iter(data_files(peer).values()))
        return read_head(first, quotes=quotes) if first and _kind(first) == "text" else None

    header = options.has_header(role)
    edge_names = (options.source_col, options.target_col, options.weight_col)
    given = edge_names if role == "edges" else (options.id_col, options.label_col)
    words = [name for name in given if name and not name.isdecimal() and name != ROW_ORDER]
    if header is None and head.rows and not head.commented_header():
        first = {names.key(cell) for cell in head.rows[0].cells}
        header = any(names.key(word) in first for word in words) or head.has_header(peer_head)
    return text_table(place.name, texts, head, bool(header))


def _scan(table: Table, chosen: Mapping[str, int]) -> Scan | None:
    if table.native is None or max(chosen.values()) >= len(table.native_types):
        return None
    titles = {role: table.columns[at] for role, at in chosen.items()}
    return Scan(table.native, titles, {role: table.native_types[at] for role, at in chosen.items()})


def _titles(table: Table, chosen: Mapping[str, int]) -> dict[str, str]:
    form = "{}" if table.has_header else "column {}"
    return {role: form.format(table.columns[at]) or "(index)" for role, at in chosen.items()}


def read_edge_table(table: Table, options: ReadOptions, *, with_labels: bool) -> RawGraph:
    """The edges and, if `with_labels` is set and the rows carry them, the labels too."""
    found = edge_columns(table, options)
    chosen = {role: at for role, at in vars(found).items() if at is not None}

    def batch(read: Callable[[], Batch]) -> EdgeBatch:
        rows = read()
        source, target, *weight = rows.columns
        last = {found.source: source, found.target: target}.get(len(table.columns) - 1)
        open_id = str(last[-1]).strip() if rows.unended and last is not None else None
        return EdgeBatch(source, target, weight[0] if weight else None, rows.where, open_id)

    edges = RawEdges(
        name=table.name,
        parts=lambda: (partial(batch, part) for part in table.parts(list(chosen.values()))),
        rows=table.rows,
        weighted=found.weight is not None,
        scan=_scan(table, chosen),
    )
    titles, notes, nodes = _titles(table, chosen), table.notes, None
    if found.weight is None and (unused := columns.matching(table.columns, names.WEIGHTS)):
        title = table.columns[unused[0]]
        notes += (f"Column '{title}' is not used; --weight-col {title} weights the edges.",)
    if with_labels and (ends := end_label_columns(table, found, options)):
        nodes = _nodes_on_edges(table, [found.source, ends[0], found.target, ends[1]])
        titles["label"] = " and ".join(table.columns[at] for at in ends)
    return RawGraph(edges=edges, nodes=nodes, origin=Origin(name="", columns=titles, notes=notes))


def _nodes_on_edges(table: Table, wanted: list[int]) -> RawNodes:
    def batch(read: Callable[[], Batch]) -> NodeBatch:
        rows = read()
        ids, labels = (arrays.concatenate(rows.columns[start::2]) for start in (0, 1))
        where, count = rows.where, len(ids) // 2
        return NodeBatch(ids, labels, lambda row: where(row % count))

    roles = ("id", "label", "other_id", "other_label")
    return RawNodes(
        name=table.name,
        parts=lambda: (partial(batch, part) for part in table.parts(wanted)),
        rows=table.rows // 5,  # a guess at the distinct nodes
        on_edge_rows=True,
        scan=_scan(table, dict(zip(roles, wanted, strict=True))),
    )


def read_node_table(table: Table, options: ReadOptions) -> tuple[RawNodes, Origin]:
    found = node_columns(table, options)
    chosen = {"label": found.label} if found.id is None else {"id": found.id, "label": found.label}
    wanted = chosen | found.splits

    def batch(read: Callable[[], Batch]) -> NodeBatch:
        rows = read()
        by_role = dict(zip(wanted, rows.columns, strict=True))
        masks = splits.from_columns({part: by_role[part] for part in found.splits}, rows.where)
        return NodeBatch(by_role.get("id"), by_role["label"], rows.where, masks)

    def parts() -> Iterator[Callable[[], NodeBatch]]:
        return (partial(batch, part) for part in table.parts(list(wanted.values())))

    bare = len(table.columns) == 1 and not table.has_header and options.header is None
    nodes = RawNodes(
        name=table.name,
        parts=parts,
        rows=table.rows,
        positional=found.id is None,
        has_split_columns=bool(found.splits),
        features=None if found.features is None else partial(_features, table, found.features),
        header_in_doubt=bare and table.sample(0)[:1] == ["0"],
        pandas_sign=doubtful_lines.pandas_sign(table),
        scan=None if found.id is None else _scan(table, chosen),
    )
    titles = {"id": "(row order)"} | _titles(table, chosen)
    return nodes, Origin(name="", columns=titles, notes=table.notes)


def _features(table: Table, at: int) -> Matrix:
    with reading(table.name, "lists of features"):
        batches = (part().columns[0] for part in table.parts([at]))
        return np.concatenate([arrays.lists_to_matrix(lists) for lists in batches if len(lists)])
