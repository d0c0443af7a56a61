"""Whether a dataset, as it was read, has what each option requires."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, assert_never

from graphaudit.infer.inputs import table_place
from graphaudit.infer.node_columns import ROW_ORDER
from graphaudit.infer.tables import Labels
from graphaudit.model.dataset import Dataset
from graphaudit.model.side_tables import FeatureColumns, UninspectedFeatures, UnreadableFeatures
from graphaudit.options import ReadOptions
from graphaudit.options.declared import ABOUT, Requires
from graphaudit.readers.files import File

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")


@dataclass(frozen=True, kw_only=True, eq=False)
class Reading:
    """A dataset, and how it was read."""

    dataset: Dataset
    inputs: Mapping[str, Any]
    options: ReadOptions
    reader: str
    labels: Labels
    has_edge_table: bool  # the endpoints were chosen among the columns of one table


def unmet(keys: Iterable[str], reading: Reading) -> tuple[str, ...]:
    """The options among `keys` that had nothing to act on."""
    requirements = {key: ABOUT[key].requires for key in keys}
    return tuple(
        key for key, needed in requirements.items() if needed and not _has(needed, reading)
    )


def _has(requirement: Requires, reading: Reading) -> bool:
    options, edges = reading.options, reading.dataset.edges.values()
    node_type, nodes = next(iter(reading.dataset.nodes.items()))
    is_open = reading.reader != "linqs"  # LINQS has text tables, but fixes their columns
    match requirement:
        case Requires.TEXT_FILE:
            return _has_text_file(reading)
        case Requires.OPEN_HEADER:
            return is_open and _has_text_file(reading)
        case Requires.EDGE_TABLE:
            return is_open and reading.has_edge_table
        case Requires.WEIGHTS:
            return any(table.weighted for table in edges)
        case Requires.NODE_TABLE:
            is_by_row = options.id_col == ROW_ORDER and nodes.by_row
            return is_by_row or (is_open and reading.labels.is_table)
        case Requires.NAMED_LABELS:
            return is_open and "label" in reading.labels.titles
        case Requires.FEATURE_TABLE:
            return _has_category_columns(reading)
        case Requires.SINGLE_LABEL:
            return not nodes.has_sets
        case Requires.LABELS_BY_ROW:
            return nodes.is_numbered if options.first_id else nodes.id is None
        case Requires.NODE_TYPE:
            return node_type == options.node_type
        case Requires.SHARED_NEIGHBOURS:
            is_chain = "," in (options.relation or "")
            return is_chain or any(table.source_type != table.target_type for table in edges)
        case _:
            assert_never(requirement)


def _has_text_file(reading: Reading) -> bool:
    """Sheets count, as they are read as text. OGB's edge files do not, as their form is fixed."""
    tables = [reading.labels.nodes.table]
    if reading.reader != "ogb":
        tables += [edges.table for edges in reading.dataset.edges.values()]
    side_inputs = (reading.inputs.get(role) for role in ("features", "splits"))
    return any(table.delimiter is not None for table in tables) or any(
        isinstance(place, File) and place.suffix in _TEXT_SUFFIXES for place in side_inputs
    )


def _has_category_columns(reading: Reading) -> bool:
    """A name that the table lacks is an error, even for a command that reads no features."""
    from graphaudit.infer.features import category_columns, inspect_features
    from graphaudit.infer.headers import open_side_table

    options, nodes = reading.options, next(iter(reading.dataset.nodes.values()))
    if options.feature_cols:
        return bool(category_columns(nodes.table, options))
    if (place := table_place(reading.inputs.get("features"))) is not None:
        return bool(category_columns(open_side_table(place, options), options))
    if not isinstance(nodes.features, UninspectedFeatures):
        return False
    if isinstance(features := inspect_features(nodes.features, nodes), UnreadableFeatures):
        raise features.error
    return isinstance(features, FeatureColumns)
