"""Networks from networkx and igraph graphs, from GML, and from records of nodes and edges.

Files whose lines give a node and then its neighbours: adjacency lists and Cytoscape's SIF.
"""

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
from graphaudit.kernels.arrays import column_of
from graphaudit.kernels.types import Array, Column
from graphaudit.model.table import Table
from graphaudit.readers.contents import Network
from graphaudit.readers.files import File, reading
from graphaudit.readers.formats import networkx_lines
from graphaudit.readers.formats.lines import whole_text

Attributes = Mapping[str, Callable[[], list[Any]]]


class Link(NamedTuple):
    source: Any
    target: Any
    attributes: Mapping[str, Any]
    directed: bool


def load_gml(file: File) -> Network:
    import networkx as nx

    with reading(file.name, "GML"), warnings.catch_warnings(action="ignore"):
        # networkx refuses a repeated edge unless the graph says that it may have some.
        opening = re.compile(r'^((?:[^"#\n]|"[^"\n]*")*?\bgraph\s*\[)', re.MULTILINE)
        text = opening.sub(r"\1 multigraph 1 ", whole_text(file).decode(), count=1)
        graph = nx.parse_gml(text, label="id")
        network = from_networkx(file.name, graph)
        # GML's label is the node's name wherever it can be one.
        titles = distinct([title for _, title in graph.nodes(data="label")])
        if titles is None or network.renamed is None:
            return network
        return replace(network.renamed(titles), aliases=(network.nodes.read(0),))


def distinct(values: Sequence[Any]) -> Column | None:
    """The values as ids, if each node has its own."""
    if None in values or len(set(map(str, values))) < len(values):
        return None
    return column_of(values)


def from_records(
    name: str,
    nodes: Sequence[tuple[Any, Mapping[str, Any]]],
    links: Sequence[Link],
    overrides: Attributes | None = None,
) -> Network:
    """Among directed edges, an undirected one goes both ways. An end need not be declared."""
    records: dict[Any, Mapping[str, Any]] = {}
    for node, attributes in nodes:
        if records.setdefault(node, attributes) != attributes:
            raise ValueError(f"the node {node!r} is declared twice, with different attributes")
    directed = any(link.directed for link in links)
    if directed:
        both_ways = (link for link in links if not link.directed and link.source != link.target)
        links = [*links, *(Link(b, a, attributes, True) for a, b, attributes, _ in both_ways)]
    ends = [end for link in links for end in link[:2]]
    number = {node: at for at, node in enumerate(dict.fromkeys(chain(records, ends)))}
    if None in number:
        raise ValueError("a node has no id, or an edge lacks an end")
    rows = [records.get(node, {}) for node in number]
    network = network_of(
        name,
        column_of(list(number)),
        np.fromiter(map(number.__getitem__, ends), np.int64),
        {**attributes_of(rows), **(overrides or {})},
        attributes_of([link.attributes for link in links], default=1),
        directed=directed,
    )
    titles = (distinct([row.get(key) for row in rows]) for key in ("name", "label"))
    return replace(network, aliases=tuple(column for column in titles if column is not None))


def from_networkx(name: str, graph: Any) -> Network:
    number = {node: position for position, node in enumerate(graph)}
    ends = np.fromiter(map(number.__getitem__, chain.from_iterable(graph.edges())), np.int64)
    ids = column_of(list(graph))
    if arrays.is_text(ids) and len(set(map(str, graph))) < len(graph):
        ids = column_of(list(map(repr, graph)))
    nodes = attributes_of([attributes for _, attributes in graph.nodes(data=True)])
    # networkx counts an edge without a weight as 1.
    edges = attributes_of([attributes for *_, attributes in graph.edges(data=True)], default=1)
    return network_of(name, ids, ends, nodes, edges, directed=graph.is_directed())


def from_igraph(name: str, graph: Any, *, by_name: bool) -> Network:
    """`by_name` takes the vertices' names for their ids, if each has its own."""
    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int64)
    nodes, edges = (
        {key: partial(items.__getitem__, key) for key in items.attributes()}
        for items in (graph.vs, graph.es)
    )
    ids: Column = np.arange(graph.vcount())
    if by_name and "name" in nodes and len(set(graph.vs["name"])) == len(ids):
        ids = column_of(graph.vs["name"])
    return network_of(name, ids, ends, nodes, edges, directed=graph.is_directed())


def attributes_of(records: Iterable[Mapping[Any, Any]], default: int | None = None) -> Attributes:
    """Records as columns. `default` fills the gaps in a column of numbers."""

    def values(key: Any) -> list[Any]:
        found = [record.get(key) for record in records]
        if default is None or any(isinstance(value, str) for value in found):
            return found
        return [default if value is None else value for value in found]

    return {str(key): partial(values, key) for key in dict.fromkeys(chain.from_iterable(records))}


def network_of(
    name: str, ids: Column, ends: Array, nodes: Attributes, edges: Attributes, *, directed: bool
) -> Network:
    """`ends` has each edge's source and then its target, as positions in `ids`."""

    def columns(attributes: Attributes) -> dict[str, Callable[[], Column]]:
        return {key: partial(_column, values) for key, values in attributes.items()}

    # These titles cannot be those of attributes.
    pairs = {"(source)": ends[::2], "(target)": ends[1::2]}
    named = {title: partial(arrays.take, ids, nodes) for title, nodes in pairs.items()}
    return Network(
        edges=Table.lazy(name, len(ends) // 2, {**named, **columns(edges)}),
        nodes=Table.lazy(name, len(ids), {"(id)": lambda: ids, **columns(nodes)}),
        directed=None if directed else False,
        renamed=lambda other: network_of(name, other, ends, nodes, edges, directed=directed),
    )


def _column(values: Callable[[], list[Any]]) -> Column:
    return column_of(values())


def load_sif(file: File) -> Network:
    """As in Cytoscape, one tab anywhere makes tabs the only separator."""
    text, kinds = whole_text(file).decode(), list[str]()
    separator = "\t" if "\t" in text else None

    def rows() -> Iterator[list[str]]:
        for number, line in enumerate(text.splitlines(), 1):
            cells = _cells(line, separator)
            if len(cells) == 2:
                raise InputError(
                    f"{file.name}, line {number} has two cells: {quoted(line.strip())}.",
                    "SIF has a source, a relation and targets; name a plain edge list .txt",
                )
            kinds.extend(cells[1:2] * (len(cells) - 2))
            yield cells[:1] + cells[2:]

    return _network(file.name, rows(), {"interaction": lambda: kinds})


def load_adjlist(file: File) -> Network:
    lines = [line.partition("#")[0] for line in whole_text(file).decode().splitlines()]
    lines = [line for line in lines if line.strip()]
    if file.suffix == ".multiline_adjlist" or any("{" in line for line in lines):
        with reading(file.name, "a multiline adjacency list"):
            return _multiline(file.name, iter(lines))
    # One tab may just set the node off from its neighbours.
    tabbed = [line.strip().split("\t") for line in lines if "\t" in line.strip()]
    separator = "\t" if any(len(cells) > 2 or " " in cells[0] for cells in tabbed) else None
    if separator is None and any("," in line or ";" in line for line in lines):
        lines = [re.sub("[,;]", " ", line) for line in lines]
    if all(line.split()[0].endswith(":") for line in lines):
        lines = [line.replace(":", "", 1) for line in lines]
    return _network(file.name, (_cells(line, separator) for line in lines), {})


def _cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return line.split()
    return [cell for cell in map(str.strip, line.split(separator)) if cell]


def _multiline(name: str, lines: Iterator[str]) -> Network:
    """A node and its degree, then a line for each neighbour with the edge's attributes."""
    rows, records = [], []
    for line in lines:
        node, degree = line.rsplit(maxsplit=1)
        below = [other.partition("{") for other in islice(lines, int(degree))]
        if len(below) < int(degree):
            raise ValueError(f"it ends among the neighbours of {node}")
        rows.append([node.strip(), *(neighbour.strip() for neighbour, _, _ in below)])
        records += [networkx_lines.parse(brace + rest) for _, brace, rest in below]
    if any("weight" in record for record in records):
        records = [{"weight": "1"} | record for record in records]
    return _network(name, rows, attributes_of(records))


def _network(name: str, rows: Iterable[list[str]], edges: Attributes) -> Network:
    cells: list[str] = []
    lengths: list[int] = []
    for row in filter(None, rows):
        cells += row
        lengths.append(len(row))
    number = {node: at for at, node in enumerate(dict.fromkeys(cells))}
    nodes = np.fromiter(map(number.__getitem__, cells), np.int64)
    widths = np.array(lengths, np.int64)
    starts = np.cumsum(widths) - widths
    ends = np.column_stack([np.repeat(nodes[starts], widths - 1), np.delete(nodes, starts)])
    return network_of(name, arrays.text_array(list(number)), ends.ravel(), {}, edges, directed=True)
