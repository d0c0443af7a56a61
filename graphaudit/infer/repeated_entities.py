"""Recognising a denormalised table, such as an export that repeats a customer for each order.

If such rows were taken for nodes, every customer would be linked to copies of itself, and every
measure would be inflated. The thresholds are judgements.
"""

import shlex
from enum import Enum, auto

import numpy as np

from graphaudit.errors import Candidate, InputError, attributed_to, listed, quoted
from graphaudit.infer import node_types
from graphaudit.infer.node_columns import ROW_ORDER, Nodes
from graphaudit.infer.profiles import TableProfile
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array
from graphaudit.model import missing_values, names

_SAMPLE_ROWS = 50_000
_MIN_REPEATED_SHARE = 0.05  # of the table's rows; a few duplicates change little
_MIN_EXPECTED_CHANGES = 10  # with fewer, a column may keep its value by chance
_MAX_CHANGED_SHARE = 0.02  # of the expected changes; an export may have a few stale values
_MIN_ATTRIBUTES = 2  # a single one may be just the name of a group
_MANY_ATTRIBUTES = 5  # so many describe an entity, however wide the rest of the table is
_BLANK = -1


class _Dependence(Enum):
    """How a column behaves among the rows that have the same key."""

    DETERMINED = auto()
    VARIES = auto()
    UNKNOWN = auto()  # it is too nearly constant to tell


def refuse_repeated_entities(nodes: Nodes) -> None:
    """Refuse a table in which a key with repeats determines the label and most other columns."""
    table, spec = nodes.table, nodes.spec
    if table.table.is_on_spark or spec.indicator_columns:
        return
    positions = [
        position
        for position in table.candidates
        if position not in (spec.id, spec.label) and not names.is_index(table.columns[position])
    ]
    columns = _sample_codes(table, [spec.label, *positions])
    if (labels := columns.pop(spec.label, None)) is None:
        return
    # A sample that has one in ten of the rows shows only about one in ten of its rows' repeats.
    sampled_share = min(len(labels) / max(table.table.rows, 1), 1)
    min_repeats = _MIN_REPEATED_SHARE * sampled_share * len(labels)
    entities = {
        key: attributes
        for key in columns
        if not table[key].has_fractions
        and (attributes := _entity_attributes(key, columns, labels, min_repeats))
    }
    if not entities:
        return
    key = max(entities, key=lambda key: (len(entities[key]), _has_id_name(table, key)))
    name = table.option_value(key)
    row_id = ROW_ORDER if spec.id is None else table.option_value(spec.id)
    raise InputError(
        f"The rows of {table.name} repeat an entity: those with the same {quoted(name)} have the "
        f"same label, and the same {listed([table.columns[column] for column in entities[key]])}. "
        "As separate nodes, they would be linked to copies of themselves.",
        f"give --id-col {shlex.quote(name)} to merge them, or --id-col {shlex.quote(row_id)} if "
        "each row is a node",
    ).offering([Candidate({"id_col": name})])


def _has_id_name(table: TableProfile, position: int) -> bool:
    return node_types.is_id_name(table.columns[position])


def _sample_codes(table: TableProfile, positions: list[int]) -> dict[int, Array]:
    """Number the values in the first rows of each column that holds scalars."""
    positions = sorted(
        position
        for position in positions
        if not any(isinstance(value, list | dict | bytes) for value in table[position].values)
    )
    cells: dict[int, list[str | None]] = {position: [] for position in positions}
    with attributed_to(table.name):
        for part in table.table.parts(positions) if positions else ():
            for position, column in zip(positions, part().columns, strict=True):
                cells[position] += arrays.to_text(arrays.plain(column[:_SAMPLE_ROWS])).tolist()
            if len(cells[positions[0]]) >= _SAMPLE_ROWS:
                break
    return {position: _codes(texts) for position, texts in cells.items()}


def _codes(texts: list[str | None]) -> Array:
    numbers = {
        text: _BLANK if (text or "").strip().casefold() in missing_values.WORDS else number
        for number, text in enumerate(dict.fromkeys(texts))
    }
    return np.array([numbers[text] for text in texts], np.int64)


def _entity_attributes(
    key: int, columns: dict[int, Array], labels: Array, min_repeats: float
) -> list[int]:
    """Return the columns that a key determines if it identifies repeated entities, or else none."""
    filled = np.flatnonzero(columns[key] != _BLANK)
    order = filled[np.argsort(columns[key][filled], kind="stable")]
    is_repeat = np.diff(columns[key][order]) == 0
    earlier, later = order[:-1][is_repeat], order[1:][is_repeat]
    is_label_copy = len(filled) - len(later) <= len(np.unique(labels))
    if is_label_copy or len(later) < min_repeats:
        return []

    def dependence(codes: Array) -> _Dependence:
        shares = np.bincount(codes - _BLANK) / len(codes)
        expected_changes = len(later) * (1 - np.square(shares).sum())
        if expected_changes < _MIN_EXPECTED_CHANGES:
            return _Dependence.UNKNOWN
        changes = np.count_nonzero(codes[earlier] != codes[later])
        is_determined = changes <= _MAX_CHANGED_SHARE * expected_changes
        return _Dependence.DETERMINED if is_determined else _Dependence.VARIES

    if dependence(labels) is not _Dependence.DETERMINED:
        return []
    others = {column: dependence(codes) for column, codes in columns.items() if column != key}
    determined = [column for column, kind in others.items() if kind is _Dependence.DETERMINED]
    varying = sum(kind is _Dependence.VARIES for kind in others.values())
    is_entity = len(determined) >= max(_MIN_ATTRIBUTES, min(varying, _MANY_ATTRIBUTES))
    return determined if is_entity else []
