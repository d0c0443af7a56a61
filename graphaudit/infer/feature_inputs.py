"""Features from a matrix, a table of their own, or chosen columns of the node table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from graphaudit.errors import InputError, UsageError, listed, quoted
from graphaudit.infer import bundle, columns, encoding
from graphaudit.infer.id_column import LabelTable, id_column, ids_in
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Column
from graphaudit.model import missing_values, names
from graphaudit.model.dataset import FeatureRows, NodeTable
from graphaudit.model.id_equality import canonical_label, canonical_texts
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import Bundle
from graphaudit.readers.formats import objects
from graphaudit.readers.formats.columnar import arrow_table

REST = "rest"
_OPTION = "--feature-cols"


def from_node_table(nodes: NodeTable, options: ReadOptions) -> tuple[NodeTable, tuple[str, ...]]:
    """The table with the chosen columns as its features, and notes on those that are left out."""
    table = nodes.table
    if nodes.other_end:
        raise UsageError(
            f"{_OPTION} needs a node table, and the labels stand on the rows of {table.name}.",
            "give the features as a table with --features FILE",
        )
    chosen: list[int] = []
    id_like: list[int] = []
    for word in _words(table, options.feature_cols):
        if word == REST and REST not in table.columns:
            rest = _besides(table, [nodes.id, nodes.label, *nodes.label_parts])
            id_like = [at for at in rest if encoding.is_id_like(table.sample(at))]
            chosen += [at for at in rest if at not in id_like]
        elif (at := columns.named(table.name, table.columns, word, _OPTION)) in (
            nodes.label,
            *nodes.label_parts,
        ):
            raise _label_as_feature(table, at, f"leave it out of {_OPTION}")
        else:
            chosen.append(at)
    if not chosen:
        raise UsageError(
            f"{table.name} has no column left for features; it has {listed(table.columns, 20)}.",
            f"leave out {_OPTION}",
        )
    notes = tuple(
        f"Column {quoted(table.title(at))} is not a feature: its texts hardly ever repeat."
        for at in id_like
        if at not in chosen
    )
    read = partial(_read, table, nodes.id, list(dict.fromkeys(chosen)), arrays.concatenate, options)
    return replace(nodes, features=read, feature_columns=tuple(dict.fromkeys(chosen))), notes


def category_columns(table: Table, options: ReadOptions) -> list[int]:
    words = _words(table, options.category_cols)
    return [columns.named(table.name, table.columns, word, "--category-cols") for word in words]


def _words(table: Table, wanted: Sequence[str]) -> list[str]:
    """Texts are split at commas, unless they are a column's whole name."""
    pieces = (piece for text in wanted for piece in _split(text, table.columns))
    return [piece for piece in pieces if piece]


def _split(text: str, titles: Sequence[str]) -> list[str]:
    return [text] if text in titles else [piece.strip() for piece in text.split(",")]


def from_object(name: str, thing: Any, labels: LabelTable) -> FeatureRows:
    if isinstance(thing, Mapping) and thing:
        thing = _of_mapping(name, thing, labels)
    elif isinstance(thing, list) and thing and all(isinstance(row, dict) for row in thing):
        thing = _table(name, _columns_of_records(thing))
    if isinstance(thing, Bundle):
        if (read := bundle.features_of(thing, alone=True)) is None:
            raise _no_features(name)
        return FeatureRows(name, bundle.ids_of(thing), read())
    table = thing if isinstance(thing, Table) else objects.indexed_table(name, thing)
    if table is None and isinstance(thing, list) and any(map(_has_none, thing)):
        table = _table(name, {"features": thing})
    if table is not None:
        return from_table(table, labels)
    return FeatureRows(name, None, objects.as_array(thing))


def _has_none(row: Any) -> bool:
    return row is None or (isinstance(row, list) and None in row)


def _of_mapping(name: str, thing: Mapping[Any, Any], labels: LabelTable) -> Table | Bundle:
    """Its keys are node ids or the titles of columns."""
    keys, values = list(thing), list(thing.values())
    known = labels.count_known(arrays.column_of(keys))
    if all(isinstance(value, Mapping) for value in values):
        inner = _columns_of_records(values)
        inner_known = labels.count_known(arrays.column_of(list(inner)))
        if known == inner_known:
            raise InputError(
                f"It is not evident which keys of {name} are the node ids.",
                "give a list of records, each with an id",
            )
        if known > inner_known:
            return _table(name, inner | {"id": keys})
        by_title = {key: [column.get(row) for row in inner] for key, column in thing.items()}
        return _table(name, {"index": list(inner)} | by_title)
    if 2 * known > min(len(keys), labels.count_rows()):
        rows = [value.tolist() if hasattr(value, "tolist") else value for value in values]
        return _table(name, {"id": keys, "features": rows})
    are_lists = all(isinstance(value, list) for value in values)
    if are_lists and len(set(map(len, values))) == 1 and not str(keys[0]).isdecimal():
        return _table(name, thing)
    return objects.as_bundle(name, thing) or Bundle(name, {})


def _columns_of_records(records: Sequence[Mapping[Any, Any]]) -> dict[Any, list[Any]]:
    titles = dict.fromkeys(title for record in records for title in record)
    return {title: [record.get(title) for record in records] for title in titles}


def _table(name: str, values: Mapping[Any, Sequence[Any]]) -> Table:
    import pyarrow as pa

    found = list(map(encoding.column_from, values.values()))
    return arrow_table(name, pa.table(found, names=list(map(str, values))))


def _no_features(name: str) -> InputError:
    return InputError(
        f"{name} holds no features.",
        "give a table, JSON by node id, a .npy matrix or a sparse .npz",
    )


def _label_as_feature(table: Table, at: int, hint: str) -> InputError:
    return InputError(
        f"{table.name} has the label column {quoted(table.title(at))}, which is no feature.", hint
    )


def from_table(table: Table, labels: LabelTable) -> FeatureRows:
    everything = list(range(len(table.columns)))
    titled = [at for at in everything if not names.is_index(table.columns[at])]
    if len(titled) == 1 and not columns.matching(table.columns, names.SIDE_IDS):  # the one feature
        node = id_column(table, [at for at in everything if at not in titled], [], labels)
    else:
        likely = [at for at in titled[:1] if _looks_like_ids(table, at)]
        node = id_column(table, everything, likely, labels)
    used = _besides(table, [node])
    rows = _read(
        table, node, used, lambda pieces: ids_in(table, node or 0, pieces, labels), labels.options
    )
    for at in used:
        is_namesake = table.columns[at].casefold() == (labels.label_title or "").casefold()
        if is_namesake and _holds_labels(table.read(at), rows.ids, labels):
            hint = "leave the column out, or rename it if it holds something else"
            raise _label_as_feature(table, at, hint)
    return rows


def _holds_labels(column: Column, ids: Column | None, labels: LabelTable) -> bool:
    """Whether nearly all its values are their nodes' labels, or it only renames the classes."""
    values, known = _cells(column), _cells(labels.nodes.table.read(labels.nodes.label))
    if ids is not None:
        ids, kept = labels.as_asked(ids)
        label_of = dict(zip(canonical_texts(labels.row_ids()).tolist(), known, strict=False))
        values = [values[row] for row in kept]
        known = [label_of.get(node, "") for node in canonical_texts(ids).tolist()]
    pairs = [
        pair
        for pair in zip(values, known, strict=False)
        if missing_values.IN_NUMERIC_LABELS.isdisjoint(pair)
    ]
    if sum(value == label for value, label in pairs) > 0.9 * len(pairs):
        return True
    kinds = set(pairs)
    is_one_to_one = all(len(set(side)) == len(kinds) for side in zip(*kinds, strict=True))
    return is_one_to_one and 1 < len(kinds) <= len(pairs) / 2


def _cells(column: Column) -> list[str]:
    return [canonical_label(value) for value in column.tolist()]


def _besides(table: Table, aside: Sequence[int | None]) -> list[int]:
    """The other columns, without splits and row indexes."""
    left_out = {*aside, *columns.table_splits(table).values()}
    return [
        at
        for at, title in enumerate(table.columns)
        if at not in left_out and not names.is_index(title)
    ]


def _read(
    table: Table,
    node: int | None,
    used: list[int],
    join_ids: Callable[[list[Column]], Column | None],
    options: ReadOptions,
) -> FeatureRows:
    wanted = used if node is None or node in used else [node, *used]
    read = table.gather(wanted, copies=2) if used else []
    batches = [dict(zip(wanted, cells, strict=True)) for cells in read if len(cells[0])]
    del read
    if not batches:
        raise _no_features(table.name)
    ids = None if node is None else join_ids([batch[node] for batch in batches])
    titled = ((table.title(at), [batch.pop(at) for batch in batches]) for at in used)  # frees each
    codes = category_columns(table, options)
    found = encoding.encode(table.name, titled, set(map(table.title, codes)))
    return FeatureRows(table.name, ids, *found, table)


def _looks_like_ids(table: Table, at: int) -> bool:
    """Whether the column never repeats, and holds words or, without a header, integers."""
    values = table.sample(at)
    if not all(isinstance(value, str) and value for value in values):
        return False
    words = not any(map(names.is_numeric, values))
    integers = not table.has_header and all(value.isdecimal() for value in values)
    return (words or integers) and len(set(values)) == len(values)
