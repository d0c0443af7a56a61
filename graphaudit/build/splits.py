"""Reading a dataset's splits as masks, and putting those in node order."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from graphaudit import budget
from graphaudit.build.joining import Join
from graphaudit.errors import InputError, attributed_to, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column
from graphaudit.model import booleans, missing_values, names
from graphaudit.model.dataset import NodeTable
from graphaudit.model.graph import Splits
from graphaudit.model.side_tables import SplitColumns, SplitRows
from graphaudit.model.table import RowLocator
from graphaudit.readers.formats.split_arrays import no_splits_error

_TRUE = booleans.spellings(True)
_FALSE = missing_values.WORDS | set(booleans.spellings(False))


def read_splits(nodes: NodeTable) -> list[SplitRows]:
    """Return the masks of each source of splits, in the order of its own rows."""
    tables = []
    for source in nodes.splits:
        if isinstance(source, SplitRows):
            tables.append(source)
            continue
        with attributed_to(source.table.name):
            if (rows := _read_columns(source)) is not None:
                tables.append(rows)
    return tables


def join_splits(tables: Sequence[SplitRows], join: Join) -> Splits | None:
    """Return the splits of all the tables, as masks over the nodes."""
    if not tables:
        return None
    shape = len(names.PARTS), sum(len(rows.masks.train) for rows in tables), len(join.ids)
    budget.claim(math.prod(shape), "Joining the splits")
    parts, first_split = np.zeros(shape, bool), 0
    for rows in tables:
        with attributed_to(rows.name):
            if rows.ids is None:
                check_split_rows(rows, len(join.label_nodes))
            row_nodes = join.nodes(rows.name, rows.ids)
        for part, masks in zip(parts, vars(rows.masks).values(), strict=True):
            for split, mask in enumerate(masks, first_split):
                part[split, row_nodes[mask & (row_nodes >= 0)]] = True
        first_split += len(rows.masks.train)
    return Splits(**dict(zip(names.PARTS, parts, strict=True)))


def check_split_rows(rows: SplitRows, label_rows: int) -> None:
    """Refuse splits without ids unless they have a row for each row of the node table."""
    if (count := rows.masks.train.shape[1]) != label_rows:
        raise InputError(
            f"The splits in {rows.name} cover {count:,} rows and the labels {label_rows:,}.",
            "add a column of ids, or give one row for each label row, in the same order",
        )


def _read_columns(source: SplitColumns) -> SplitRows | None:
    table = source.table
    wanted = [column for roles in source.splits for column in roles.values()]
    wanted += [] if source.id is None else [source.id]
    test_words: list[set[str]] = [set() for _ in source.splits]
    ids, batches = [], []
    for read_batch in table.parts(wanted):
        batch = read_batch()
        cells = dict(zip(wanted, batch.columns, strict=True))
        splits = [
            _decode_split(
                {role: cells[column] for role, column in roles.items()}, batch.where, seen
            )
            for roles, seen in zip(source.splits, test_words, strict=True)
        ]
        batches.append(np.stack(splits, axis=1))
        if source.id is not None:
            ids.append(cells[source.id])
    if not source.may_be_empty and not any(masks.any() for masks in batches):
        raise no_splits_error(table.name, "no node in any part")
    if not batches:
        return None
    budget.claim(sum(masks.size for masks in batches), "Reading the splits")
    parts = np.concatenate(batches, axis=2)
    masks = Splits(**dict(zip(names.PARTS, parts, strict=True)))
    return SplitRows(table.name, arrays.concatenate(ids) if ids else None, masks, source.extras)


def _decode_split(columns: Mapping[str, Column], where: RowLocator, test_words: set[str]) -> Array:
    """Return the masks of one split in one batch of rows, with the shape (parts, rows).

    `columns` are by role, as in `SplitColumns`. `test_words` collects the names that the batches
    so far have given to the test part.
    """
    masks = np.zeros((len(names.PARTS), len(next(iter(columns.values())))), bool)
    for role, column in columns.items():
        codes, words = _distinct_words(column)
        if role in names.PARTS:
            _refuse_other_words(codes, words, _TRUE, _FALSE, where)
            masks[list(names.PARTS).index(role)] = np.isin(words, _TRUE)[codes]
            continue
        if role == "split":
            _refuse_other_words(codes, words, names.PART_OF_WORD, missing_values.IN_SPLITS, where)
        _refuse_two_test_parts(codes, words, test_words, where)
        for mask, spellings in zip(masks, names.PARTS.values(), strict=True):
            mask[:] = np.array([word in spellings for word in words], bool)[codes]
    return masks


def _distinct_words(column: Column) -> tuple[Array, list[str]]:
    """Return each row's index into the column's distinct words, and those words in lower case."""
    encoded = arrays.to_text(column).dictionary_encode(null_encoding="encode")
    words = [(word or "").strip().casefold() for word in encoded.dictionary.tolist()]
    return arrays.to_numpy(encoded.indices), words


def _refuse_other_words(
    codes: Array,
    words: list[str],
    in_part: Collection[str],
    in_none: Collection[str],
    where: RowLocator,
) -> None:
    for code, word in enumerate(words):
        if word not in in_part and word not in in_none:
            raise InputError(
                f"{where(int((codes == code).argmax()))}: {quoted(word)} does not name a split.",
                f"write {', '.join(in_part)} or nothing, or rename the column",
            )


def _refuse_two_test_parts(
    codes: Array, words: list[str], seen: set[str], where: RowLocator
) -> None:
    """Refuse a column with both test and holdout, since either may be the validation set."""
    for code, word in enumerate(words):
        if names.PART_OF_WORD.get(word) != "test":
            continue
        seen.add(word)
        if (holdout := seen & set(names.HOLDOUT)) and (test := seen - holdout):
            raise InputError(
                f"{where(int((codes == code).argmax()))}: the split has both "
                f"{quoted(min(test))} and {quoted(min(holdout))}, and either may be its test part.",
                "write test for the test part, and valid or nothing for the other",
            )
