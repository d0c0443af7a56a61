"""What a source stores outside the tables that `diff` compares and `fix` copies."""

from collections.abc import Iterator

from graphaudit.errors import InputError, listed
from graphaudit.infer.headers import Role, unused_sheets
from graphaudit.model.dataset import Dataset, EdgeTable, NodeTable
from graphaudit.model.side_tables import FeatureRows
from graphaudit.model.table import Table
from graphaudit.readers.files import File, Folder
from graphaudit.readers.formats import objects, sheets
from graphaudit.readers.inputs import Input, name_of
from graphaudit.readers.layouts import ogb
from graphaudit.sources.source import Source

_MOST_NAMES = 20  # of one input's columns or arrays in a message


def unread_data(source: Source, dataset: Dataset) -> list[str]:
    """Return a noun phrase for each part of the source that none of the dataset's tables holds."""
    phrases = [*_other_columns(dataset), *_other_sheets(source)]
    place = source.inputs.get("edges")
    has_ogb_card = source.card is not None and source.card.reader == "ogb"
    if has_ogb_card or (isinstance(place, Folder) and ogb.is_ogb(place)):
        phrases.append("OGB's edge features, and the features of unlabelled node types")
    if objects.is_from(place, "torch_geometric") or Input(place).suffix == ".pt":
        node_types = {table.source_type for table in dataset.edges.values()}
        node_types |= {table.target_type for table in dataset.edges.values()}
        if unlabelled := sorted(node_types - set(dataset.nodes)):
            phrases.append(f"the attributes of the node types {listed(unlabelled)}")
    files = dataset.origin.files
    if "features" in files and any(nodes.feature_columns for nodes in dataset.nodes.values()):
        phrases.append(f"{files['features']}, which --feature-cols replaces")
    return list(dict.fromkeys(phrases))


def _other_columns(dataset: Dataset) -> Iterator[str]:
    """Name the columns, attributes and arrays that the inputs hold besides those that were read."""
    nodes = next(iter(dataset.nodes.values()))
    parts: list[NodeTable | EdgeTable] = [nodes, *dataset.edges.values()]
    extras = [part.extras for part in parts] + [rows.extras for rows in nodes.splits]
    extras += [nodes.features.extras] if isinstance(nodes.features, FeatureRows) else []
    for extra in dict.fromkeys(filter(None, extras)):
        # A file of named arrays gives tables that are called "file: array".
        tables = [part.table for part in parts if part.name.startswith(f"{extra.input_name}: ")]
        unread = [
            name
            for name in extra.names
            if name.removeprefix("net_") not in dataset.edges
            and not any(_has_column(table, name) for table in tables)
        ]
        if unread:
            yield f"{listed(unread, _MOST_NAMES)} of {extra.input_name}"


def _has_column(table: Table, name: str) -> bool:
    return name in table.columns and is_column(table, table.columns.index(name))


def is_column(table: Table, position: int) -> bool:
    """Return whether there is one value for each row, which a named array need not have."""
    if table.delimiter is not None or table.keys is not None or table.native_types:
        return True
    try:
        table.stored([position])
    except InputError:
        return False
    return True


def _other_sheets(source: Source) -> Iterator[str]:
    edges = source.inputs.get("edges")
    files: dict[Role, object] = {"edges": edges, "labels": source.inputs.get("labels", edges)}
    for file in files.values():
        if isinstance(file, File) and file.suffix in sheets.SUFFIXES:
            roles = [role for role in files if name_of(files[role], role) == file.name]
            if unused := unused_sheets(file, roles):
                yield f"the sheets {listed(unused, _MOST_NAMES)} of {file.name}"
