"""Splits that are given apart from the labels: files, folders of them, and objects in memory."""

from collections.abc import Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from graphaudit.errors import InputError, listed
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Column
from graphaudit.model import names
from graphaudit.model.dataset import SplitRows
from graphaudit.model.graph import Splits
from graphaudit.model.table import Table, row_of
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import Bundle
from graphaudit.readers.files import File, Folder
from graphaudit.readers.formats import objects
from graphaudit.readers.formats.masks import splits_of
from graphaudit.readers.formats.tables import data_files
from graphaudit.schema import bundle, columns, splits
from graphaudit.schema.headers import open_table
from graphaudit.schema.id_column import LabelTable, id_column, ids_in

_PART_OF = {form: part for part, forms in names.MASKS.items() for form in forms}


def _nothing_read(name: str, found: str) -> InputError:
    return InputError(
        f"{name} holds no splits; it has {found or 'nothing'}.",
        "give a column that holds train, valid or test, or masks or index arrays named train, "
        "val and test",
    )


def pieces(folder: Folder) -> list[File | Folder]:
    """Each split of a folder: a file, a table in parts, or files of ids such as train.csv."""
    groups: dict[str, dict[str, File]] = {}
    for path, file in data_files(folder).items():
        groups.setdefault(str(PurePosixPath(path).parent), {})[path] = file
    found: list[File | Folder] = []
    for files in groups.values():
        group = Folder(folder.name, files)
        in_parts = all(file.stem.startswith("part-") for file in files.values())
        found += [group] if in_parts or _lists_ids(group) else files.values()
    return found


def _lists_ids(folder: Folder) -> bool:
    return all(names.key(file.stem) in _PART_OF for file in folder.files.values())


def from_place(place: File | Folder, labels: LabelTable) -> SplitRows:
    table_of = partial(open_table, role="labels", options=ReadOptions(header="none"))
    if isinstance(place, Folder) and _lists_ids(place):
        files = {_PART_OF[names.key(file.stem)]: file for file in place.files.values()}
        return _from_id_lists(place.name, {p: _id_list(table_of(f)) for p, f in files.items()})
    table = table_of(place)
    words = _word_columns(table)
    titled = any(
        splits.has_words(cell := table.sample(at)[:1]) and not splits.parts_named(cell)
        for at in words
    )
    if not table.has_header and (titled or not words):
        table = table_of(place, options=ReadOptions(header="both"))
    return _from_table(table, labels)


def from_object(name: str, thing: Any, labels: LabelTable) -> SplitRows:
    if isinstance(thing, Bundle):
        return _from_bundle(thing, labels)
    if (table := objects.indexed_table(name, thing)) is not None:
        return _from_table(table, labels)
    named = objects.named_arrays(name, thing)
    if named is None:
        named = {"split": thing}
    elif named and all(isinstance(word, str) for word in named.values()):
        named = {"ids": list(named), "split": list(named.values())}
    lazy = {str(key): partial(objects.as_array, value) for key, value in named.items()}
    return _from_bundle(Bundle(name, lazy), labels)


def _from_bundle(opened: Bundle, labels: LabelTable) -> SplitRows:
    name, ids = opened.name, bundle.ids_of(opened)
    parts = bundle.split_arrays(opened)
    if any(array.dtype.kind in "OSU" for array in parts.values()):
        return _from_id_lists(name, {part: arrays.plain(array) for part, array in parts.items()})
    masks = splits_of(name, parts, labels.count_rows() if ids is None else len(ids))
    if masks is None and (key := opened.find((*names.SPLIT, *names.MAYBE_SPLIT))):
        masks = splits.from_columns({"split": arrays.plain(opened.arrays[key]())}, row_of(name))
    if masks is None:
        raise _nothing_read(name, listed(opened.arrays, 20))
    return _checked(name, ids, masks)


def _id_list(table: Table) -> Column:
    if len(table.columns) != 1:
        raise InputError(f"{table.name} has several columns.", "list one node id on each line")
    ids = arrays.concatenate([part().columns[0] for part in table.parts([0])])
    titled = len(ids) > 0 and names.key(ids[0]) in (*names.SIDE_IDS, *_PART_OF)
    return ids[1:] if titled else ids


def _from_id_lists(name: str, lists: Mapping[str, Column]) -> SplitRows:
    part_of_row = np.repeat(list(lists), [len(ids) for ids in lists.values()])
    masks = Splits(**{part: (part_of_row == part)[None] for part in names.PARTS})
    return _checked(name, arrays.concatenate(list(lists.values())), masks)


def _word_columns(table: Table) -> list[int]:
    return [at for at in range(len(table.columns)) if splits.mostly_names_parts(table.sample(at))]


def _from_table(table: Table, labels: LabelTable) -> SplitRows:
    """Each column of words is one split; so are the mask columns together."""
    chosen = [{"split": at} for at in _word_columns(table)]
    if (
        (named := columns.table_splits(table))
        and {"split": named.get("set")} not in chosen
        and named not in chosen
    ):
        chosen.insert(0, named)
    if not chosen:
        raise _nothing_read(table.name, listed(table.columns, 20))
    used = [at for roles in chosen for at in roles.values()]
    free = [at for at in range(len(table.columns)) if at not in used]
    likely = [at for at in free if columns.mostly_distinct(table.sample(at), 0.5)]
    node = id_column(table, free, likely, labels)
    wanted = used if node is None else [node, *used]
    ids, masks = [], []
    for part in table.parts(wanted):
        batch = part()
        cells = dict(zip(wanted, batch.columns, strict=True))
        each = [
            splits.from_columns({role: cells[at] for role, at in roles.items()}, batch.where)
            for roles in chosen
        ]
        masks.append(splits.joined(each, axis=0))
        if node is not None:
            ids.append(cells[node])
    return _checked(
        table.name,
        None if node is None else ids_in(table, node, ids, labels),
        splits.joined(masks, axis=1),
    )


def _checked(name: str, ids: Column | None, masks: Splits | None) -> SplitRows:
    if masks is None or not any(mask.any() for mask in vars(masks).values()):
        raise _nothing_read(name, "no node in any part")
    if ids is not None and len(ids) != masks.train.shape[1]:
        raise InputError(
            f"{name} has {len(ids):,} ids and splits for {masks.train.shape[1]:,} nodes.",
            "give one id for each node",
        )
    return SplitRows(name, ids, masks)
