"""Splits that are given apart from the labels: files, folders of them, and objects in memory."""

from collections.abc import Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from graphaudit import budget
from graphaudit.errors import InputError, listed
from graphaudit.infer import bundle, columns, splits
from graphaudit.infer.headers import open_side_table
from graphaudit.infer.id_column import LabelTable, id_column, ids_in
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column
from graphaudit.model import booleans, names
from graphaudit.model.dataset import SplitRows
from graphaudit.model.graph import Splits
from graphaudit.model.id_equality import canonical_texts
from graphaudit.model.table import Table, row_of
from graphaudit.readers.contents import Bundle
from graphaudit.readers.files import File, Folder
from graphaudit.readers.formats import objects
from graphaudit.readers.formats.loading import loaded
from graphaudit.readers.formats.masks import is_mask, splits_of
from graphaudit.readers.formats.tables import data_files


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
    return all(names.key(file.stem) in names.PART_OF_MASK for file in folder.files.values())


def from_place(place: File | Folder, labels: LabelTable) -> SplitRows:
    if isinstance(place, Folder) and _lists_ids(place):
        return _from_part_files(place, labels)
    table = open_side_table(place, labels.options, "none")
    words = _word_columns(table)
    titled = any(
        splits.has_words(cell := table.sample(at)[:1]) and not splits.parts_named(cell)
        for at in words
    )
    if not table.has_header and (titled or not words):
        table = open_side_table(place, labels.options, "both")
    return _from_table(table, labels)


def _from_part_files(folder: Folder, labels: LabelTable) -> SplitRows:
    """A file for each part, such as train.txt, idx_train.npy or train_mask.npy."""
    files: dict[str, File] = {}
    for file in folder.files.values():
        if (other := files.setdefault(names.PART_OF_MASK[names.key(file.stem)], file)) is not file:
            raise InputError(
                f"{other.name} and {file.name} give the same part of a split.",
                "give --splits a folder or a glob with one file for each part",
            )

    def content(file: File) -> Array:
        if (thing := loaded(file)) is not file:
            return objects.as_array(thing)
        return _listed(open_side_table(file, labels.options, "none"), labels)

    lazy = {part: partial(content, file) for part, file in files.items()}
    return _from_bundle(Bundle(folder.name, lazy), labels)


def from_object(name: str, thing: Any, labels: LabelTable) -> SplitRows:
    if isinstance(thing, Bundle):
        return _from_bundle(thing, labels)
    if (table := objects.indexed_table(name, thing)) is not None:
        return _from_table(table, labels)
    named = objects.named_arrays(name, thing)
    if named is None:
        named = {"split": thing}
    elif named and all(isinstance(word, str | None) for word in named.values()):
        named = {"ids": list(named), "split": list(named.values())}
    lazy = {str(key): partial(objects.as_array, value) for key, value in named.items()}
    return _from_bundle(Bundle(name, lazy), labels)


def _from_bundle(opened: Bundle, labels: LabelTable) -> SplitRows:
    name, ids = opened.name, bundle.ids_of(opened)
    parts = bundle.split_arrays(opened)
    rows = labels.count_rows() if ids is None else len(ids)
    if _are_ids(name, parts, labels if ids is None else None):
        return _from_id_lists(name, parts, rows)
    masks = splits_of(name, parts, rows)
    if masks is None and (key := opened.find((*names.SPLIT, *names.MAYBE_SPLIT))):
        masks = splits.from_columns({"split": arrays.plain(opened.arrays[key]())}, row_of(name))
    if masks is None:
        raise _nothing_read(name, listed(opened.arrays, 20))
    return _checked(name, ids, masks)


def _are_ids(name: str, parts: Mapping[str, Array], labels: LabelTable | None) -> bool:
    """Whether lists name nodes by id, and not by their row in the label table."""
    if any(array.dtype.kind in "OSU" for array in parts.values()):
        return True
    if labels is None or labels.nodes.id is None:
        return False
    rows = labels.count_rows()
    lists = [a.ravel() for a in parts.values() if a.dtype != bool and not is_mask(a, rows)]
    numbers = np.unique(np.concatenate(lists)) if lists else np.empty(0)
    if not len(numbers) or not (known := labels.count_known(numbers)):
        return False
    if numbers[0] < 0 or numbers[-1] >= rows:
        return True
    at_rows = arrays.take(labels.row_ids(), numbers.astype(np.int64))
    if known == len(numbers) and not canonical_texts(at_rows).equals(canonical_texts(numbers)):
        raise InputError(
            f"The numbers in {name} may be node ids or rows of {labels.nodes.name}, which differ.",
            "give masks to go by row, or a table with the columns id and split to go by id",
        )
    return False


def _listed(table: Table, labels: LabelTable) -> Array:
    """A file with one value on each line: ids as text, or a mask."""
    if len(table.columns) != 1:
        raise InputError(f"{table.name} has several columns.", "list one node id on each line")
    cells = table.read(0).tolist()
    titles = (*names.SIDE_IDS, *names.PART_OF_MASK, names.key(labels.id_title or "id"))
    if cells and not table.has_header and names.key(cells[0]) in titles:
        cells = cells[1:]
    truths = [booleans.IN_ARRAYS.get(str(cell).strip().casefold()) for cell in cells]
    if len(cells) > 2 and None not in truths:
        return np.array(truths, bool)
    return np.array(cells, object)


def _from_id_lists(name: str, parts: Mapping[str, Array], label_rows: int) -> SplitRows:
    """Each part lists ids, in one row for each split."""
    if any(array.dtype == bool or is_mask(array, label_rows) for array in parts.values()):
        raise InputError(f"{name} mixes masks and lists of ids.", "give every part in one form")
    lists = {
        part: array if array.ndim == 2 and 1 not in array.shape else array.reshape(1, -1)
        for part, array in parts.items()
    }
    pieces = [(part, ids) for part, rows in lists.items() for ids in rows]
    budget.claim(2 * len(pieces) * sum(len(ids) for _, ids in pieces), f"Reading {name}")
    piece_of_row = np.repeat(np.arange(len(pieces)), [len(ids) for _, ids in pieces])
    masks: dict[str, list[Array]] = {part: [] for part in lists}
    for at, (part, _) in enumerate(pieces):
        masks[part].append(piece_of_row == at)
    ids = arrays.concatenate([arrays.plain(ids) for _, ids in pieces if len(ids)])
    stacked = {part: np.array(rows) for part, rows in masks.items()}
    return _checked(name, ids, splits_of(name, stacked, len(ids)))


def _word_columns(table: Table) -> list[int]:
    return [at for at in range(len(table.columns)) if splits.mostly_names_parts(table.sample(at))]


def _from_table(table: Table, labels: LabelTable) -> SplitRows:
    """Each column of words is one split; so are the mask columns together."""
    chosen = [{"split": at} for at in _word_columns(table)]
    named = columns.table_splits(table)
    if named and named not in chosen and {"split": named.get("set")} not in chosen:
        chosen.insert(0, named)
    if not chosen:
        raise _nothing_read(table.name, listed(table.columns, 20))
    used = [at for roles in chosen for at in roles.values()]
    free = [at for at in range(len(table.columns)) if at not in used]
    likely = [at for at in free if columns.mostly_distinct(table.sample(at), 0.5)]
    node = id_column(table, free, likely, labels)
    wanted = used if node is None else [node, *used]
    ids, masks = [], []
    seen: list[set[str]] = [set() for _ in chosen]
    for part in table.parts(wanted):
        batch = part()
        cells = dict(zip(wanted, batch.columns, strict=True))
        each = [
            splits.from_columns({role: cells[at] for role, at in roles.items()}, batch.where, words)
            for roles, words in zip(chosen, seen, strict=True)
        ]
        masks.append(splits.joined(each, axis=0))
        if node is not None:
            ids.append(cells[node])
    found = None if node is None else ids_in(table, node, ids, labels)
    return _checked(table.name, found, splits.joined(masks, axis=1))


def _checked(name: str, ids: Column | None, masks: Splits | None) -> SplitRows:
    if masks is None or not any(mask.any() for mask in vars(masks).values()):
        raise _nothing_read(name, "no node in any part")
    if ids is not None and len(ids) != masks.train.shape[1]:
        raise InputError(
            f"{name} has {len(ids):,} ids and splits for {masks.train.shape[1]:,} nodes.",
            "give one id for each node",
        )
    return SplitRows(name, ids, masks)
