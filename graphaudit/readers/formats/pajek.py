"""Read Pajek networks, projects, partitions and vectors. networkx supports only a subset."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import dropwhile
from typing import Any, NamedTuple

import numpy as np

from graphaudit.errors import InputError, listed, quoted
from graphaudit.model import names
from graphaudit.readers.contents import MODES, Network
from graphaudit.readers.files import File, check_claimed_nodes, reading
from graphaudit.readers.formats.lines import read_whole_text
from graphaudit.readers.formats.networks import (
    Attributes,
    Link,
    attribute_columns,
    build_network,
    from_records,
    unique_ids,
)

_VERTEX = re.compile(r'(\d+)\s*(?:"([^"]*)"|(\S+))?')
_WORD = re.compile(r'"([^"]*)"|\[[-\d*,\s]*\]|(\S+)')  # what is in brackets is a set of times
_RELATION_HEADING = re.compile(r':\s*(\d+)\s*"?([^"]*)')  # as in *Arcs :1 "likes"
_RELATION = "relation"  # the edge attribute that holds the relation's name
# The parameters that only say how to draw a vertex or a line.
_DRAWING = frozenset(
    {"x_fact", "y_fact", "s_size", "phi", "r", "q", "ic", "bc", "bw", "lc", "la", "lr", "lphi"}
    | {"fos", "font", "url", "sh", "w", "c", "p", "s", "a", "ap", "l", "lp", "h1", "h2", "a1"}
    | {"a2", "k1", "k2"}
)
_LINK_SECTIONS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
_VALUE_SECTIONS = ("partition", "vector")
_IGNORED_SECTIONS = ("permutation", "cluster", "hierarchy")
_MISSING = (9999998, 999999998)  # Pajek's codes for no value


class _Section(NamedTuple):
    """A line such as `*Vertices 10`, as a keyword and its argument, and the lines below it."""

    keyword: str
    argument: str
    lines: list[str]


class _Graph(NamedTuple):
    """One network of a file."""

    name: str
    vertices: _Section
    link_sections: list[_Section]


def _read_sections(file: File) -> list[_Section]:
    sections: list[_Section] = []
    for line in map(str.strip, read_whole_text(file).decode().splitlines()):
        if start := re.fullmatch(r"\*\s*([A-Za-z]+)\s*(.*)", line):
            sections.append(_Section(start[1].lower(), start[2], []))
        elif line and not line.startswith(("%", "#")):
            if not sections:
                raise InputError(
                    f"{file.name} does not begin with *Vertices, as a Pajek file does.",
                    "if it is a plain table, give it the suffix .txt",
                )
            sections[-1].lines.append(line)
    return sections


def load_values(file: File) -> list[Any]:
    """Read a .clu or .vec file, which has one value for each vertex, in order."""
    with reading(file.name, "a Pajek partition or vector"):
        sections = [section for section in _read_sections(file) if section.keyword == "vertices"]
        if len(sections) != 1:
            raise ValueError(f"it has {len(sections)} *Vertices lines")
        return _parse_values(sections[0])


def _parse_values(section: _Section) -> list[Any]:
    size = int(section.argument.split()[0])
    values = [float(cell) for line in section.lines for cell in line.split()]
    if len(values) != size:
        raise ValueError(f"it has {len(values):,} values for {size:,} vertices")
    number_type = int if all(value.is_integer() for value in values) else float
    return [None if value in _MISSING else number_type(value) for value in values]


def load_network(file: File) -> Network:
    """Read a network, or a project. Networks with the same vertices become relations."""
    with reading(file.name, "Pajek"):
        graphs, value_lists = _read_project(file)
        if not graphs:
            raise InputError(f"{file.name} holds 0 Pajek networks.", "save one as a .net file")
        size, first_mode = map(int, [*graphs[0].vertices.argument.split(), "0"][:2])
        check_claimed_nodes(file, size)
        if first_mode and not 0 < first_mode < size:
            raise ValueError(f"its first mode has {first_mode:,} of its {size:,} vertices")
        labels, records = _parse_vertices(graphs[0].vertices, size)
        for graph in graphs[1:]:
            is_as_large = graph.vertices.argument.split() == graphs[0].vertices.argument.split()
            if not is_as_large or _parse_vertices(graph.vertices, size)[0] != labels:
                raise InputError(
                    f"{file.name} holds {len(graphs)} Pajek networks with different vertices: "
                    f"{listed([graph.name for graph in graphs])}.",
                    "save one as a .net file",
                )
        links = _links_with_relations(graphs, size, first_mode)
        if any(not 1 <= endpoint <= size for link in links for endpoint in link[:2]):
            raise ValueError(f"an edge ends outside its vertices, which are 1 to {size:,}")
    columns = {**attribute_columns(records)} | {
        name: partial(_values_of_vertices, file.name, name, values, size, first_mode)
        for name, values in value_lists.items()
    }
    vertices: list[tuple[int, dict[str, Any]]] = [(number, {}) for number in range(1, size + 1)]
    network = _named(from_records(file.name, vertices, links, columns), labels)
    has_relations = bool(links) and all(_RELATION in link.attributes for link in links)
    network = replace(network, relation_column=_RELATION if has_relations else None)
    if not first_mode or any((a <= first_mode) == (b <= first_mode) for a, b, *_ in links):
        return network
    modes = (slice(0, first_mode), slice(first_mode, size))
    views = {
        name: partial(_one_mode, network, rows, labels, columns, links)
        for name, rows in zip(MODES, modes, strict=True)
    }
    return replace(network, views=views)


def _read_project(file: File) -> tuple[list[_Graph], dict[str, list[Any]]]:
    """Return a file's networks, and its partitions and vectors by name."""
    graphs: list[_Graph] = []
    value_lists: dict[str, list[Any]] = {}
    owner, name = "network", "network"
    for section in _read_sections(file):
        if section.keyword in ("network", *_VALUE_SECTIONS, *_IGNORED_SECTIONS):
            owner = section.keyword
            name = re.sub(r"\.(net|clu|vec)$", "", section.argument.strip('"')) or owner
        elif section.keyword in _LINK_SECTIONS:
            if not graphs:
                raise ValueError(f"its *{section.keyword} section comes before any *Vertices")
            graphs[-1].link_sections.append(section)
        elif section.keyword != "vertices":
            raise ValueError(f"graphaudit does not read its *{section.keyword} section")
        elif owner == "network":
            graphs.append(_Graph(name, section, []))
        elif owner in _VALUE_SECTIONS:
            name = f"{name} {len(value_lists) + 1}" if name in value_lists else name
            value_lists[name] = _parse_values(section)
    return graphs, value_lists


def _values_of_vertices(
    file_name: str, name: str, values: list[Any], size: int, first_mode: int
) -> list[Any]:
    """Return a partition or a vector for all the vertices. It may cover only one mode."""
    padding = [None] * (size - len(values))
    if len(values) in (size, first_mode):
        return values + padding
    if len(values) == size - first_mode:
        return padding + values
    raise InputError(
        f"In {file_name}, {quoted(name)} has {len(values):,} values for {size:,} vertices.",
        "name a partition or a vector of this network with --label-col",
    )


def _named(network: Network, labels: list[str]) -> Network:
    """Name the vertices by their labels, if those are unique. Their numbers become an alias."""
    if (ids := unique_ids(labels)) is not None and network.renamed is not None:
        network = replace(network.renamed(ids), aliases=(network.nodes.read(0),))
    return replace(network, by_position=True)


def _one_mode(
    whole: Network, rows: slice, labels: list[str], columns: Attributes, links: list[Link]
) -> Network:
    """Return the vertices in `rows`, with links that lead from them to the other mode."""

    def of_mode(name: str) -> list[Any]:
        return columns[name]()[rows]

    pairs = np.sort(np.array([link[:2] for link in links], np.int64).reshape(-1, 2)) - 1
    pairs = pairs[:, ::-1] - (rows.start, 0) if rows.start else pairs
    network = build_network(
        whole.nodes.name,
        np.arange(rows.start, rows.stop) + 1,
        pairs.ravel(),
        {name: partial(of_mode, name) for name in columns},
        attribute_columns([link.attributes for link in links]),
        directed=False,
        target_ids=whole.nodes.read(0),
    )
    return replace(_named(network, labels[rows]), relation_column=whole.relation_column)


def _parse_vertices(vertices: _Section, size: int) -> tuple[list[str], list[dict[str, str]]]:
    """Return each vertex's label and attributes."""
    labels = [str(index + 1) for index in range(size)]
    records: list[dict[str, str]] = [{}] * size
    for line in vertices.lines:
        match = _VERTEX.match(line)
        if match is None or not 1 <= int(match[1]) <= size:
            raise ValueError(f"{line!r} is not one of its vertices, which are 1 to {size:,}")
        labels[int(match[1]) - 1] = match[2] or match[3] or match[1]
        records[int(match[1]) - 1] = _parse_attributes(line[match.end() :])
    return labels, records


def _parse_attributes(text: str) -> dict[str, str]:
    """Return the pairs of a name and a value that follow any coordinates or weight, and shape."""
    words = [match[match.lastindex] for match in _WORD.finditer(text) if match.lastindex]
    words = list(dropwhile(names.is_number, words))
    words = words[len(words) % 2 :]
    pairs = zip(words[::2], words[1::2], strict=True)
    return {
        name: value
        for name, value in pairs
        if name.lower() not in _DRAWING and not names.is_number(name)
    }


def _links_with_relations(graphs: list[_Graph], size: int, first_mode: int) -> list[Link]:
    """Return all the links. If the file has relations, each link has its relation's name."""
    numbered: list[tuple[tuple[int, int | None], Link]] = []
    declared: dict[tuple[int, int | None], str] = {}
    for index, graph in enumerate(graphs):
        for section in graph.link_sections:
            heading = _RELATION_HEADING.match(section.argument)
            relation = int(heading[1]) if heading else None
            if heading and heading[2].strip():
                declared[index, relation] = heading[2].strip()
            for own, link in _parse_links(section, size, first_mode):
                numbered.append(((index, relation if own is None else own), link))
    relation_names = {
        (index, number): declared.get(
            (index, number), graphs[index].name if number is None else str(number)
        )
        for index, number in dict.fromkeys(key for key, _ in numbered)
    }
    if not declared and len(relation_names) < 2:
        return [link for _, link in numbered]
    counts = Counter(relation_names.values())
    for position, (key, name) in enumerate(relation_names.items(), 1):
        relation_names[key] = f"{name} {position}" if counts[name] > 1 else name
    return [
        link._replace(attributes={**link.attributes, _RELATION: relation_names[key]})
        for key, link in numbered
    ]


def _parse_links(
    section: _Section, size: int, first_mode: int
) -> Iterator[tuple[int | None, Link]]:
    """Yield a section's links, each with the number of a relation if its line begins with one.

    A two-mode matrix has its `first_mode` vertices in the rows.
    """
    directed = not section.keyword.startswith("edges")
    if section.keyword == "matrix":
        cells = np.array(" ".join(section.lines).split(), float)
        matrix = cells.reshape(first_mode or size, size - first_mode)
        for row, column in np.argwhere(matrix).tolist():
            weight = {"weight": float(matrix[row, column])}
            yield None, Link(row + 1, first_mode + column + 1, weight, not first_mode)
        return
    for line in section.lines:
        prefix = re.match(r"(\d+)\s*:", line)
        relation = int(prefix[1]) if prefix else None
        source, *rest = line[prefix.end() if prefix else 0 :].split()
        if section.keyword.endswith("list"):
            for target in rest:
                yield relation, Link(abs(int(source)), abs(int(target)), {}, directed)
        else:
            weighted = len(rest) > 1 and rest[1][0] in "+-.0123456789"
            attributes: dict[str, Any] = {"weight": float(rest[1]) if weighted else 1.0}
            if len(rest) > 2:
                attributes |= _parse_attributes(" ".join(rest[1:]))
            yield relation, Link(int(source), int(rest[0]), attributes, directed)
