"""Read Pajek networks, projects, partitions and vectors. networkx supports only a subset."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from graphaudit.errors import InputError
from graphaudit.readers.contents import Network
from graphaudit.readers.files import File, check_claimed_nodes, reading
from graphaudit.readers.formats.lines import read_whole_text
from graphaudit.readers.formats.networks import Link, from_records, unique_ids

_VERTEX = re.compile(r'(\d+)\s*(?:"([^"]*)"|(\S+))?')
_LINK_SECTIONS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
_VALUE_SECTIONS = ("partition", "vector")
_IGNORED_SECTIONS = ("permutation", "cluster", "hierarchy")
_MISSING = (9999998, 999999998)  # Pajek's codes for no value


class _Section(NamedTuple):
    """A line such as `*Vertices 10`, as a keyword and its argument, and the lines below it."""

    keyword: str
    argument: str
    lines: list[str]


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
        return _parse_values(sections[0], int(sections[0].argument.split()[0]))


def _parse_values(section: _Section, size: int) -> list[Any]:
    values = [float(cell) for line in section.lines for cell in line.split()]
    if len(values) != size:
        raise ValueError(f"it has {len(values):,} values for {size:,} vertices")
    number_type = int if all(value.is_integer() for value in values) else float
    return [None if value in _MISSING else number_type(value) for value in values]


def load_network(file: File) -> Network:
    with reading(file.name, "Pajek"):
        graphs, columns, link_sections = [], [], []
        owner = _Section("network", "", [])
        for section in _read_sections(file):
            if section.keyword in ("network", *_VALUE_SECTIONS, *_IGNORED_SECTIONS):
                owner = section
            elif section.keyword in _LINK_SECTIONS:
                link_sections.append(section)
            elif section.keyword != "vertices":
                raise ValueError(f"graphaudit does not read its *{section.keyword} section")
            elif owner.keyword == "network":
                graphs.append(section)
            elif owner.keyword in _VALUE_SECTIONS:
                columns.append((owner.argument.strip('"') or owner.keyword, section))
        if len(graphs) != 1:
            raise InputError(
                f"{file.name} holds {len(graphs)} Pajek networks.", "save one as a .net file"
            )
        size, first_mode = map(int, [*graphs[0].argument.split(), "0"][:2])
        check_claimed_nodes(file, size)
        links = [
            link for section in link_sections for link in _parse_links(section, size, first_mode)
        ]
        attributes = {}
        for number, (name, section) in enumerate(columns, 1):
            name = re.sub(r"\.(clu|vec)$", "", name)
            name = f"{name} {number}" if name in attributes else name
            attributes[name] = _parse_values(section, size)
        rows = ({key: values[row] for key, values in attributes.items()} for row in range(size))
        nodes = list(enumerate(rows, 1))
        network = replace(from_records(file.name, nodes, links), by_position=True)
        if network.nodes.rows > size:
            raise ValueError(f"an edge ends outside its vertices, which are 1 to {size:,}")
        labels = _vertex_labels(graphs[0], size)
    if (ids := unique_ids(labels)) is None or network.renamed is None:
        return network
    return replace(network.renamed(ids), aliases=(np.arange(size) + 1,), by_position=True)


def _vertex_labels(vertices: _Section, size: int) -> list[str]:
    labels = [str(index + 1) for index in range(size)]
    for line in vertices.lines:
        match = _VERTEX.match(line)
        if match is None or not 1 <= int(match[1]) <= size:
            raise ValueError(f"{line!r} is not one of its vertices, which are 1 to {size:,}")
        labels[int(match[1]) - 1] = match[2] or match[3] or match[1]
    return labels


def _parse_links(section: _Section, size: int, first_mode: int) -> Iterator[Link]:
    """Yield a section's links. A two-mode matrix has its `first_mode` vertices in the rows."""
    directed = not section.keyword.startswith("edges")
    if section.keyword == "matrix":
        cells = np.array(" ".join(section.lines).split(), float)
        matrix = cells.reshape(first_mode or size, size - first_mode)
        for row, column in np.argwhere(matrix).tolist():
            weight = {"weight": float(matrix[row, column])}
            yield Link(row + 1, first_mode + column + 1, weight, not first_mode)
        return
    for line in section.lines:
        source, *rest = re.sub(r"^\d+:\s*", "", line).split()  # after the relation's number
        if section.keyword.endswith("list"):
            yield from (Link(abs(int(source)), abs(int(target)), {}, directed) for target in rest)
        else:
            weighted = len(rest) > 1 and rest[1][0] in "+-.0123456789"
            weight = {"weight": float(rest[1]) if weighted else 1.0}
            yield Link(int(source), int(rest[0]), weight, directed)
