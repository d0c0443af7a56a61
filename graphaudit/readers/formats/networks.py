"""Build Networks from networkx and igraph graphs, records, GML, SIF and adjacency lists."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.arrays import to_column
from graphaudit.kernels.types import Array, Column
from graphaudit.model.table import Table
from graphaudit.readers.contents import Network
from graphaudit.readers.files import File, reading
from graphaudit.readers.formats import networkx_lines
from graphaudit.readers.formats.lines import read_whole_text

Attributes = Mapping[str, Callable[[], list[Any]]]


class Link(NamedTuple):
    source: Any
    target: Any
    attributes: Mapping[str, Any]
    directed: bool


def load_gml(file: File) -> Network:
    import networkx as nx

    with reading(file.name, "GML"), warnings.catch_warnings(action="ignore"):
        # networkx rejects a repeated edge unless the graph says that it may have some.
        opening = re.compile(r'^((?:[^"#\n]|"[^"\n]*")*?\bgraph\s*\[)', re.MULTILINE)
        text = opening.sub(r"\1 multigraph 1 ", read_whole_text(file).decode(), count=1)
        graph = nx.parse_gml(text, label="id")
        network = from_networkx(file.name, graph)
        # GML's label serves as the node id if the labels are unique.
        labels = unique_ids([label for _, label in graph.nodes(data="label")])
        if labels is None or network.renamed is None:
            return network
        return replace(network.renamed(labels), aliases=(network.nodes.read(0),))


def unique_ids(values: Sequence[Any]) -> Column | None:
    """Return the values as a column of ids, or None if any is missing, blank or repeated."""
    texts = {str(value).strip() for value in values}
    if None in values or "" in texts or len(texts) < len(values):
        return None
    return to_column(values)


def from_records(
    name: str,
    nodes: Sequence[tuple[Any, Mapping[str, Any]]],
    links: Sequence[Link],
    overrides: Attributes | None = None,
    edge_overrides: Attributes | None = None,
) -> Network:
    """Build a Network from (id, attributes) pairs and links.

    If any link is directed, each undirected link becomes two edges. An endpoint that is not among
    `nodes` is added. `overrides` and `edge_overrides` replace attributes by name.
    """
    records: dict[Any, Mapping[str, Any]] = {}
    for node, attributes in nodes:
        if records.setdefault(node, attributes) != attributes:
            raise ValueError(f"the node {node!r} is declared twice, with different attributes")
    directed = any(link.directed for link in links)
    if directed:
        undirected = [link for link in links if not link.directed and link.source != link.target]
        reverse = [link._replace(source=link.target, target=link.source) for link in undirected]
        links = [*links, *reverse]
    endpoints = [endpoint for link in links for endpoint in link[:2]]
    ids = list(dict.fromkeys(chain(records, endpoints)))
    if None in ids:
        raise ValueError("a node has no id, or an edge lacks an endpoint")
    rows = [records.get(node, {}) for node in ids]
    network = build_network(
        name,
        to_column(ids),
        _positions_in(ids, endpoints),
        {**attribute_columns(rows), **(overrides or {})},
        {**attribute_columns([link.attributes for link in links]), **(edge_overrides or {})},
        directed=directed,
    )
    labels = (unique_ids([row.get(key) for row in rows]) for key in ("name", "label"))
    return replace(network, aliases=tuple(column for column in labels if column is not None))


def _positions_in(ids: Iterable[Any], nodes: Iterable[Any]) -> Array:
    positions = {node: position for position, node in enumerate(ids)}
    return np.fromiter(map(positions.__getitem__, nodes), np.int64)


def from_networkx(name: str, graph: Any) -> Network:
    endpoints = _positions_in(graph, chain.from_iterable(graph.edges()))
    ids = to_column(list(graph))
    if arrays.is_text(ids) and len(set(map(str, graph))) < len(graph):
        ids = to_column(list(map(repr, graph)))
    nodes = attribute_columns([attributes for _, attributes in graph.nodes(data=True)])
    edges = attribute_columns([attributes for *_, attributes in graph.edges(data=True)])
    return build_network(name, ids, endpoints, nodes, edges, directed=graph.is_directed())


def from_igraph(name: str, graph: Any, *, by_name: bool) -> Network:
    """Convert an igraph graph. With `by_name`, unique vertex names become the node ids."""
    endpoints = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int64)
    nodes, edges = (
        {key: partial(items.__getitem__, key) for key in items.attributes()}
        for items in (graph.vs, graph.es)
    )
    ids: Column = np.arange(graph.vcount())
    if by_name and "name" in nodes and len(set(graph.vs["name"])) == len(ids):
        ids = to_column(graph.vs["name"])
    return build_network(name, ids, endpoints, nodes, edges, directed=graph.is_directed())


def attribute_columns(records: Sequence[Mapping[Any, Any]]) -> Attributes:
    """Convert records to lazy columns, with None where a record lacks an attribute."""

    def values(key: Any) -> list[Any]:
        return [record.get(key) for record in records]

    return {str(key): partial(values, key) for key in dict.fromkeys(chain.from_iterable(records))}


def build_network(
    name: str,
    ids: Column,
    endpoints: Array,
    nodes: Attributes,
    edges: Attributes,
    *,
    directed: bool,
    target_ids: Column | None = None,
) -> Network:
    """Build a Network. `endpoints` alternates sources and targets, as positions in `ids`.

    If the targets are nodes of another type, they are positions in `target_ids`.
    """

    def columns(attributes: Attributes) -> dict[str, Callable[[], Column]]:
        return {key: partial(_load_column, values) for key, values in attributes.items()}

    # The parentheses keep these column names distinct from those of attributes.
    endpoint_columns = {
        "(source)": partial(arrays.take, ids, endpoints[::2]),
        "(target)": partial(
            arrays.take, ids if target_ids is None else target_ids, endpoints[1::2]
        ),
    }

    def edge_table(weight: int | None = None) -> Table:
        attributes = {
            key: partial(_weights, values) if position == weight or key == "weight" else values
            for position, (key, values) in enumerate(edges.items(), len(endpoint_columns))
        }
        return Table.lazy(name, len(endpoints) // 2, {**endpoint_columns, **columns(attributes)})

    return Network(
        edges=edge_table(),
        nodes=Table.lazy(name, len(ids), {"(id)": lambda: ids, **columns(nodes)}),
        directed=None if directed else False,
        renamed=lambda new_ids: build_network(
            name, new_ids, endpoints, nodes, edges, directed=directed, target_ids=target_ids
        ),
        weighted_edges=edge_table,
    )


def _weights(values: Callable[[], list[Any]]) -> list[Any]:
    """Give an edge without a weight the weight 1, as networkx, GEXF and Pajek do."""
    return [1 if value is None else value for value in values()]


def _load_column(values: Callable[[], list[Any]]) -> Column:
    return to_column(values())


def load_sif(file: File) -> Network:
    """Read Cytoscape's SIF. As in Cytoscape, a tab anywhere makes tabs the only separator."""
    text, relations = read_whole_text(file).decode(), list[str]()
    separator = "\t" if "\t" in text else None

    def rows() -> Iterator[list[str]]:
        for positions, line in enumerate(text.splitlines(), 1):
            cells = _split_cells(line, separator)
            if len(cells) == 2:
                raise InputError(
                    f"{file.name}, line {positions} has two cells: {quoted(line.strip())}.",
                    "SIF has a source, a relation and targets; name a plain edge list .txt",
                )
            relations.extend(cells[1:2] * (len(cells) - 2))
            yield cells[:1] + cells[2:]

    return _from_neighbour_lists(file.name, rows(), {"interaction": lambda: relations})


def load_adjlist(file: File) -> Network:
    lines = [line.partition("#")[0] for line in read_whole_text(file).decode().splitlines()]
    lines = [line for line in lines if line.strip()]
    if file.suffix == ".multiline_adjlist" or any("{" in line for line in lines):
        with reading(file.name, "a multiline adjacency list"):
            return _parse_multiline_adjlist(file.name, iter(lines))
    # One tab may only separate the node from its neighbours.
    tabbed = [line.strip().split("\t") for line in lines if "\t" in line.strip()]
    separator = "\t" if any(len(cells) > 2 or " " in cells[0] for cells in tabbed) else None
    if separator is None and any("," in line or ";" in line for line in lines):
        lines = [re.sub("[,;]", " ", line) for line in lines]
    if all(line.split()[0].endswith(":") for line in lines):
        lines = [line.replace(":", "", 1) for line in lines]
    return _from_neighbour_lists(file.name, (_split_cells(line, separator) for line in lines), {})


def _split_cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return line.split()
    return [cell for cell in map(str.strip, line.split(separator)) if cell]


def _parse_multiline_adjlist(name: str, lines: Iterator[str]) -> Network:
    """Parse a line with a node and its degree, then a line for each neighbour, and so on."""
    rows, records = [], []
    for line in lines:
        node, degree = line.rsplit(maxsplit=1)
        entries = [other.partition("{") for other in islice(lines, int(degree))]
        if len(entries) < int(degree):
            raise ValueError(f"it ends among the neighbours of {node}")
        rows.append([node.strip(), *(neighbour.strip() for neighbour, _, _ in entries)])
        records += [networkx_lines.parse_attributes(brace + rest) for _, brace, rest in entries]
    return _from_neighbour_lists(name, rows, attribute_columns(records))


def _from_neighbour_lists(name: str, rows: Iterable[list[str]], edges: Attributes) -> Network:
    """Build a directed Network from rows that each hold a node and then its neighbours."""
    cells: list[str] = []
    lengths: list[int] = []
    for row in filter(None, rows):
        cells += row
        lengths.append(len(row))
    ids = list(dict.fromkeys(cells))
    nodes = _positions_in(ids, cells)
    widths = np.array(lengths, np.int64)
    starts = np.cumsum(widths) - widths
    endpoints = np.column_stack([np.repeat(nodes[starts], widths - 1), np.delete(nodes, starts)])
    return build_network(name, arrays.text_array(ids), endpoints.ravel(), {}, edges, directed=True)
