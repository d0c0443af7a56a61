"""Inferring the splits from files, folders and objects that are given apart from the labels.

A split may be a column of words such as train and test, or a mask, a list of row numbers or a
list of ids for each part. For a table, the result names the columns. For arrays, which must be
read to tell these forms apart, it holds the masks.
"""

from collections.abc import Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from msgspec import structs

from graphaudit import budget, footprint
from graphaudit.errors import InputError, listed
from graphaudit.infer import columns, named_arrays
from graphaudit.infer.headers import open_side_table
from graphaudit.infer.profiles import InputTable, TableProfile, profile
from graphaudit.infer.side_tables import LabelTable, find_id_column
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column
from graphaudit.model import booleans, names
from graphaudit.model.card import GraphTable
from graphaudit.model.dataset import NodeTable
from graphaudit.model.graph import Splits
from graphaudit.model.ids import canonical_texts
from graphaudit.model.row_numbers import is_row_number
from graphaudit.model.side_tables import Extras, SplitColumns, SplitRows, SplitSource
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.privacy import with_cause
from graphaudit.readers.contents import NamedArrays, Network
from graphaudit.readers.files import File, Folder, reading
from graphaudit.readers.formats import objects
from graphaudit.readers.formats.detection import data_files, load_content
from graphaudit.readers.formats.split_arrays import build_splits, is_mask, no_splits_error
from graphaudit.readers.inputs import input_name

_GRAPHSAINT_PARTS = {"tr": "train", "va": "validation", "te": "test"}  # the keys of role.json
_MIN_DISTINCT_IDS = 0.5  # the share of distinct values above which a column is probably the ids


def infer_splits(
    given: Any, labels: LabelTable, *, rows_are_nodes: bool = False
) -> tuple[SplitSource, ...]:
    """Describe the splits in a file, a folder or an object.

    With `rows_are_nodes`, row i of splits without ids is node i, and not row i of the labels.
    """
    sources = []
    for piece in _split_inputs(given) if isinstance(given, Folder) else [given]:
        source = _inspect_input(piece, labels)
        if not _has_ids(source):
            labels.require_row_order(_name(source))
        sources.append(_respelled(_by_node(source, labels) if rows_are_nodes else source, labels))
    return tuple(sources)


def splits_in_edge_file(
    edges: InputTable, labels: LabelTable
) -> tuple[tuple[SplitSource, ...], tuple[str, ...]]:
    """Describe the splits in a file or object of the edges, for labels that come from another file.

    Masks that do not fit those labels are left out, and the second result has a note on that.
    """
    source, format = edges.input, edges.format
    if source.suffix == ".npy":  # it has one array, which may be too large to load
        return (), ()
    if isinstance(format, GraphTable) and isinstance(source.graph, Network):
        nodes = profile(source, structs.replace(format, part="nodes"))
        splits = SplitColumns(table=nodes.table, id=0, splits=(nodes.split_columns,))
        return ((_respelled(splits, labels),) if nodes.split_columns else ()), ()
    named = source.bundle()
    if named is None or not named.find(names.MASKS["train"]):
        return (), ()
    try:
        masks = named_arrays.read_splits(named, labels.row_count)
    except InputError as error:
        return (), (with_cause("The splits are not used.", error),)
    assert masks is not None
    return (_respelled(_by_node(SplitRows(named.name, None, masks), labels), labels),), ()


def split_by_time_step(
    feature_file: File | Folder, first_test_step: int, nodes: NodeTable, options: ReadOptions
) -> SplitRows:
    """Return the split that trains on the earlier steps and tests on the later ones.

    Each row of the feature file has an id, a time step and then the features, as in PyG's
    `EllipticBitcoinDataset`. Nodes without a label are in no part, and there is no validation set.
    """
    import pyarrow as pa
    from pyarrow import compute

    table = open_side_table(feature_file, options, header="none").table
    ids, steps = map(arrays.concatenate, zip(*table.gather([0, 1], copies=2), strict=True))
    is_late = arrays.to_numpy(arrays.to_arrow(steps).cast(pa.float64())) >= first_test_step

    labels = arrays.to_text(nodes.table.read(nodes.label))
    has_label = compute.invert(compute.is_in(labels, pa.array(options.missing, labels.type)))
    labelled_ids = arrays.to_text(nodes.table.read(nodes.id or 0)).filter(has_label)
    is_labelled = arrays.to_numpy(compute.is_in(arrays.to_text(ids), labelled_ids))

    masks = Splits(
        train=(is_labelled & ~is_late)[None],
        validation=np.zeros((1, len(ids)), bool),
        test=(is_labelled & is_late)[None],
    )
    return SplitRows(table.name, ids, masks)


def _has_ids(source: SplitSource) -> bool:
    return (source.ids if isinstance(source, SplitRows) else source.id) is not None


def _name(source: SplitSource) -> str:
    return source.name if isinstance(source, SplitRows) else source.table.name


def _by_node(source: SplitSource, labels: LabelTable) -> SplitSource:
    """Give row i the id i, unless it has an id or the label rows are the nodes, counted from 1."""
    if _has_ids(source) or labels.nodes.is_numbered:
        return source
    if isinstance(source, SplitRows):
        return structs.replace(source, ids=np.arange(source.masks.train.shape[1]))
    table = source.table
    cells = {str(column): table.read(column) for column in range(len(table.columns))}
    numbered = Table.of(table.name, cells | {"id": np.arange(len(cells["0"]))})
    return structs.replace(source, table=numbered, id=len(cells))


def _respelled(source: SplitSource, labels: LabelTable) -> SplitSource:
    """Apply --id-case and --skip-id."""
    if isinstance(source, SplitColumns):
        return structs.replace(source, table=labels.respell_table(source.table, source.id))
    if source.ids is None:
        return source
    ids, rows = labels.respell_ids(source.ids)
    if len(rows) == len(source.ids):
        return structs.replace(source, ids=ids)
    return structs.replace(source, ids=ids, masks=source.masks.map(lambda masks: masks[:, rows]))


def _split_inputs(folder: Folder) -> list[File | Folder]:
    """Divide a folder into inputs: single files, tables in parts, and sets such as train.csv."""
    by_parent: dict[str, dict[str, File]] = {}
    for path, file in data_files(folder).items():
        by_parent.setdefault(str(PurePosixPath(path).parent), {})[path] = file
    inputs: list[File | Folder] = []
    for files in by_parent.values():
        group = Folder(folder.name, files)
        is_one_table = all(file.stem.startswith("part-") for file in files.values())
        inputs += [group] if is_one_table or _has_file_per_part(group) else files.values()
    return inputs


def _has_file_per_part(folder: Folder) -> bool:
    return all(names.key(file.stem) in names.PART_OF_MASK for file in folder.files.values())


def _inspect_input(given: Any, labels: LabelTable) -> SplitSource:
    name, content = input_name(given, "splits"), load_content(given)
    with reading(name, "splits"):
        if isinstance(content, Folder) and _has_file_per_part(content):
            return _inspect_arrays(_part_files(content, labels), labels)
        if isinstance(content, File | Folder):
            return _inspect_table(_open_table(content, labels), labels)
        if isinstance(content, NamedArrays):
            return _inspect_arrays(content, labels)
        if (table := objects.indexed_table(name, content)) is not None:
            return _inspect_table(TableProfile(table), labels)
        return _inspect_arrays(_as_named_arrays(name, content), labels)


def _open_table(file_or_folder: File | Folder, labels: LabelTable) -> TableProfile:
    """Open a table. Its first line is a header unless it is a row with words such as train."""
    table = open_side_table(file_or_folder, labels.options, "none")
    first_cells = [table[column].values[:1] for column in _word_columns(table)]
    has_names = any(
        columns.has_words(cell) and not columns.parts_named(cell) for cell in first_cells
    )
    if not table.has_header and (has_names or not first_cells):
        return open_side_table(file_or_folder, labels.options, "both")
    return table


def _word_columns(table: TableProfile) -> list[int]:
    return [column.position for column in table if columns.mostly_names_parts(column.values)]


def _inspect_table(table: TableProfile, labels: LabelTable) -> SplitColumns:
    """Take each column of words as one split, and the mask columns together as another."""
    splits = [{"split": column} for column in _word_columns(table)]
    by_name = table.split_columns
    if by_name and by_name not in splits and {"split": by_name.get("set")} not in splits:
        splits.insert(0, by_name)
    if not splits:
        raise no_splits_error(table.name, listed(table.columns, 20))
    used = {column for roles in splits for column in roles.values()}
    candidates = [column for column in range(len(table.columns)) if column not in used]
    likely = [
        column
        for column in candidates
        if columns.mostly_distinct(table[column].values, _MIN_DISTINCT_IDS)
    ]
    id_column = find_id_column(table, candidates, likely, labels)
    unused = [
        table.table.column_name(column)
        for column in candidates
        if column != id_column and not is_row_number(table.table, column)
    ]
    extras = Extras(table.name, tuple(unused))
    return SplitColumns(
        table=table.table, id=id_column, splits=tuple(splits), may_be_empty=False, extras=extras
    )


def _part_files(folder: Folder, labels: LabelTable) -> NamedArrays:
    """Return the content of files such as train.txt, idx_train.npy or train_mask.npy, by part."""
    files: dict[str, File] = {}
    for file in folder.files.values():
        if (other := files.setdefault(names.PART_OF_MASK[names.key(file.stem)], file)) is not file:
            raise InputError(
                f"{other.name} and {file.name} give the same part of a split.",
                "give --splits a folder or a glob with one file for each part",
            )
    return NamedArrays(
        folder.name, {part: partial(_read_part, files[part], labels) for part in files}
    )


def _read_part(file: File, labels: LabelTable) -> Array:
    """Read an array, or a table with one value on each line: ids as text, or a mask."""
    if (content := load_content(file)) is not file:
        return objects.as_array(content)
    table = open_side_table(file, labels.options, "none").table
    if len(table.columns) != 1:
        raise InputError(f"{table.name} has several columns.", "list one node id on each line")
    cells = table.read(0).tolist()
    headers = (*names.SIDE_IDS, *names.PART_OF_MASK, names.key(labels.column_names.get("id", "id")))
    if cells and not table.has_header and names.key(cells[0]) in headers:
        cells = cells[1:]
    mask = [booleans.WORDS.get(str(cell).strip().casefold()) for cell in cells]
    is_mask_file = len(cells) > 2 and None not in mask  # two lines may be the ids 0 and 1
    return np.array(mask, bool) if is_mask_file else np.array(cells, object)


def _as_named_arrays(name: str, content: Any) -> NamedArrays:
    """Convert a dict of arrays, a dict from id to part, or one array of words."""
    named = objects.named_arrays(name, content)
    if named is None:
        named = {"split": content}
    elif named.keys() == _GRAPHSAINT_PARTS.keys():  # as text, they cannot pass for rows or masks
        named = {part: list(map(str, named[key])) for key, part in _GRAPHSAINT_PARTS.items()}
    elif named and all(isinstance(word, str | None) for word in named.values()):
        named = {"ids": list(named), "split": list(named.values())}
    return NamedArrays(name, {str(key): partial(objects.as_array, named[key]) for key in named})


def _inspect_arrays(named: NamedArrays, labels: LabelTable) -> SplitSource:
    """Take the split from an array for each part, or else from one array of words."""
    name, ids, parts = named.name, named_arrays.find_ids(named), named_arrays.split_arrays(named)
    key = None if parts else named.find((*names.SPLIT, *names.MAYBE_SPLIT))
    source: SplitSource
    if parts:
        source = _from_parts(name, ids, parts, labels)
    elif key is not None:
        source = _from_words(name, ids, arrays.plain(named.arrays[key]()))
    else:
        raise no_splits_error(name, listed(named.arrays, 20))
    extras = named_arrays.find_extras(named, [key, named.find(names.SIDE_IDS)])
    return structs.replace(source, extras=extras)


def _from_parts(
    name: str, ids: Column | None, parts: Mapping[str, Array], labels: LabelTable
) -> SplitRows:
    row_count = labels.row_count if ids is None else len(ids)
    has_text = any(array.dtype.kind in "OSU" for array in parts.values())
    if has_text or (ids is None and _numbers_are_ids(name, parts, labels)):
        return _from_id_lists(name, parts, row_count)
    return _nonempty(name, ids, build_splits(name, parts, row_count))


def _from_words(name: str, ids: Column | None, words: Column) -> SplitColumns:
    if ids is not None and len(ids) != len(words):
        raise InputError(
            f"{name} has {len(ids):,} ids and splits for {len(words):,} nodes.",
            "give one id for each node",
        )
    table = Table.of(name, {"split": words} | ({} if ids is None else {"id": ids}))
    return SplitColumns(
        table=table, id=None if ids is None else 1, splits=({"split": 0},), may_be_empty=False
    )


def _numbers_are_ids(name: str, parts: Mapping[str, Array], labels: LabelTable) -> bool:
    """Return whether lists of numbers are node ids, and not rows of the node table."""
    if labels.nodes.id is None:
        return False
    row_count = labels.row_count
    lists = [array.ravel() for array in parts.values() if not _is_mask(array, row_count)]
    numbers = np.unique(np.concatenate(lists)) if lists else np.empty(0)
    if not len(numbers) or not (known := labels.count_known(numbers)):
        return False
    if numbers[0] < 0 or numbers[-1] >= row_count:
        return True
    ids_in_rows = arrays.take(labels.row_ids(), numbers.astype(np.int64))
    if known == len(numbers) and not canonical_texts(ids_in_rows).equals(canonical_texts(numbers)):
        raise InputError(
            f"The numbers in {name} may be node ids or rows of {labels.nodes.name}, which differ.",
            "give masks to go by row, or a table with the columns id and split to go by id",
        )
    return False


def _is_mask(array: Array, row_count: int) -> bool:
    return array.dtype == bool or is_mask(array, row_count)


def _from_id_lists(name: str, parts: Mapping[str, Array], label_rows: int) -> SplitRows:
    """Convert lists of ids to masks over all the ids. A matrix has a list for each split."""
    if any(_is_mask(array, label_rows) for array in parts.values()):
        raise InputError(f"{name} mixes masks and lists of ids.", "give every part in one form")
    lists = [
        (part, ids)
        for part, array in parts.items()
        for ids in (array if array.ndim == 2 and 1 not in array.shape else [array.ravel()])
    ]
    lengths = [len(ids) for _, ids in lists]
    budget.claim(footprint.masks_from_lists(len(lists), sum(lengths)), f"Reading {name}")
    list_of_row = np.repeat(np.arange(len(lists)), lengths)
    masks = {
        part: np.array([list_of_row == index for index, (of, _) in enumerate(lists) if of == part])
        for part in parts
    }
    all_ids = arrays.concatenate([arrays.plain(ids) for _, ids in lists if len(ids)])
    return _nonempty(name, all_ids, build_splits(name, masks, len(all_ids)))


def _nonempty(name: str, ids: Column | None, masks: Splits | None) -> SplitRows:
    if masks is None or not any(mask.any() for mask in vars(masks).values()):
        raise no_splits_error(name, "no node in any part")
    return SplitRows(name, ids, masks)
