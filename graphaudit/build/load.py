"""Turning a Card into a Dataset. Every choice is already in the Card, so nothing here guesses.

The tables stay lazy. Inference calls the smaller steps too, to see a table as it will be loaded.
Each step goes through `Input.cached`, so that no work is repeated.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from msgspec import structs

from graphaudit import budget, footprint
from graphaudit.build import reshaping, transforms
from graphaudit.build.keys import KeyLookup, append_composite_key, append_node_ids
from graphaudit.build.truncation import with_last_id_check
from graphaudit.errors import UsageError
from graphaudit.kernels.types import Array, Column
from graphaudit.model.card import AnyFormat, Card, EdgeSpec, GraphTable, NodeSpec, window_text
from graphaudit.model.dataset import Dataset, EdgeTable, NodeTable
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.inputs import Input

_MAX_CACHED_ROWS = 20 * 10**6  # a larger table is read again for each of its relations


def load(card: Card) -> Dataset:
    """Open the tables that a Card describes."""
    nodes = load_nodes(card.inputs[card.nodes.input], card.nodes, card.options)
    nodes = replace(nodes, features=card.features, splits=card.splits)
    nodes = replace(nodes, referring_tables=card.referring_tables)

    @cache
    def lookup(key: tuple[int, ...]) -> KeyLookup:
        stored = open_input(card.inputs[card.nodes.input], card.nodes.format)
        if card.nodes.first_id:
            return KeyLookup(nodes.table, key, nodes.id)
        return KeyLookup(stored, key, card.nodes.id)

    edges = {
        name: load_edges(card.inputs[spec.input], spec, card.options, nodes, lookup)
        for name, spec in card.edges.items()
    }
    window = window_text(card.options)
    if window and not any(relation.table.sample(relation.source) for relation in edges.values()):
        raise UsageError(f"No edge row has a time {window}.", "check --since and --until")
    for source in card.inputs.values():
        source.release()
    return Dataset(
        nodes=nodes,
        node_type=card.nodes.node_type,
        edges=edges,
        relation_aliases=card.relation_aliases,
        origin=card.origin,
        shared_tables=card.shared_tables,
        unmet_options=card.unmet_options,
    )


def open_input(source: Input, format: AnyFormat) -> Table:
    """Return an input's table, with a further column for each of its composite keys."""
    if not format.composite_keys:
        return source.table(format)
    *others, last = format.composite_keys
    table = open_input(source, structs.replace(format, composite_keys=tuple(others)))
    return source.cached(append_composite_key, table, last)


def load_nodes(source: Input, spec: NodeSpec, options: ReadOptions) -> NodeTable:
    """Return the node table, without its features and splits."""
    id_columns = [spec.id, *(spec.target_columns or ())[:1]] if spec.id is not None else []
    table = _with_id_options(source, open_input(source, spec.format), id_columns, options)
    label = len(table.columns) if spec.indicator_columns else spec.label
    if spec.indicator_columns:
        table = source.cached(transforms.append_indicator_rows, table, spec.indicator_columns)
    nodes = NodeTable(
        table=table,
        id=spec.id,
        label=label,
        target_columns=spec.target_columns,
        indicator_columns=spec.indicator_columns,
        class_names=spec.class_names,
        is_regression=options.label_type == "quantity",
        is_multilabel=spec.is_multilabel,
        label_in_doubt=spec.label_in_doubt,
        header_in_doubt=spec.header_in_doubt and not spec.first_id,
        extras=spec.extras,
    )
    if spec.first_id:
        numbered = source.cached(transforms.append_row_ids, table, label, 1)
        nodes = replace(nodes, table=numbered, id=len(table.columns), is_numbered=True)
    if spec.is_indicator_matrix and (matrix := indicator_matrix(source, nodes)) is not None:
        nodes = replace(nodes, table=reshaping.with_column(nodes.table, label, matrix))
    if spec.time is not None:
        from graphaudit.build.times import append_times

        dated = append_times(nodes.table, spec.time, "--node-time-col")
        nodes = replace(
            nodes, table=dated, time=len(nodes.table.columns), is_date=spec.time.is_date
        )
    return nodes


def indicator_matrix(source: Input, nodes: NodeTable) -> Array | None:
    """Return labels whose cells are rows of zeros and ones as one matrix, or else None."""
    return source.cached(transforms.read_indicator_matrix, nodes.table, nodes.label)


def load_edges(
    source: Input,
    spec: EdgeSpec,
    options: ReadOptions,
    nodes: NodeTable | None = None,
    lookup: Callable[[tuple[int, ...]], KeyLookup] | None = None,
) -> EdgeTable:
    """Return one relation's table.

    `nodes` serves only to detect a truncated file, whose last id is the start of a node's id.
    `lookup` translates the endpoints that hold another key of the node table.
    """
    table, endpoints = _open_edges(source, spec), [spec.source, spec.target]
    for side, key in enumerate(spec.node_keys):
        if key and lookup is not None:
            table = source.cached(append_node_ids, table, endpoints[side], lookup(key))
            endpoints[side] = len(table.columns) - 1
    edges = EdgeTable(
        table=_rows_of_relation(source, table, endpoints, spec, options),
        source=endpoints[0],
        target=endpoints[1],
        weight=spec.weight,
        source_type=spec.source_type,
        target_type=spec.target_type,
        declared=_listed_nodes(source, spec, options),
        attributes=spec.attributes,
        extras=spec.extras,
    )
    if spec.check_last_id and nodes is not None:
        edges = with_last_id_check(edges, nodes)
    if spec.blank_keys is not None:
        edges = transforms.drop_blank_keys(edges, spec.blank_keys, options)
    if spec.time is not None:
        from graphaudit.build.times import append_times

        dated = append_times(edges.table, spec.time, "--time-col")
        edges = replace(
            edges, table=dated, time=len(edges.table.columns), is_date=spec.time.is_date
        )
    if spec.events is not None:  # after the window, so that later removals do not count
        from graphaudit.build.edge_events import surviving_edges

        rows = surviving_edges(edges.table, (spec.source, spec.target), spec.events)
        edges = replace(edges, table=rows)
    return edges


def edge_rows(source: Input, spec: EdgeSpec, options: ReadOptions) -> Table:
    """Return the rows that belong to one relation, with their ids normalised."""
    table = _open_edges(source, spec)
    return _rows_of_relation(source, table, [spec.source, spec.target], spec, options)


def _open_edges(source: Input, spec: EdgeSpec) -> Table:
    table = open_input(source, spec.format)
    if spec.first_row_id is None:
        return table
    return source.cached(transforms.append_row_ids, table, spec.target, spec.first_row_id)


def _rows_of_relation(
    source: Input, table: Table, endpoints: list[int], spec: EdgeSpec, options: ReadOptions
) -> Table:
    id_columns = endpoints if spec.first_row_id is None else endpoints[1:]
    table = _with_id_options(source, table, id_columns, options)
    if spec.float_ids:
        table = transforms.strip_decimal_zero(table, spec.float_ids)
    if (selection := spec.selection) is None:
        return table
    # Each relation makes its own pass over the shared table.
    shared = source.cached(_cached_if_it_fits, table)
    return source.cached(transforms.select_rows, shared, selection)


def _cached_if_it_fits(table: Table) -> Table:
    fits = table.rows <= _MAX_CACHED_ROWS and budget.fits(footprint.CACHED_EDGE_ROW * table.rows)
    return reshaping.cached_in_memory(table) if fits else table


def _with_id_options(
    source: Input, table: Table, id_columns: list[int], options: ReadOptions
) -> Table:
    """Apply `--skip-id` and `--id-case` to the id columns of a table."""
    id_options = ReadOptions(skip_id=options.skip_id, id_case=options.id_case)
    return source.cached(transforms.respell_ids, table, tuple(id_columns), id_options)


def _listed_nodes(source: Input, spec: EdgeSpec, options: ReadOptions) -> Column | None:
    """Return the ids of the nodes that a graph lists, with or without edges."""
    if not (spec.lists_nodes and isinstance(spec.format, GraphTable)):
        return None
    return transforms.respell_ids(source.network(spec.format).nodes, [0], options).read(0)
