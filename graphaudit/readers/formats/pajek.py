"""Pajek's networks, projects, partitions and vectors, of which networkx reads only a part."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from graphaudit.errors import InputError
from graphaudit.readers.contents import Network
from graphaudit.readers.files import File, check_claimed_nodes, reading
from graphaudit.readers.formats.lines import whole_text
from graphaudit.readers.formats.networks import Link, distinct, from_records

_VERTEX = re.compile(r'(\d+)\s*(?:"([^"]*)"|(\S+))?')
_LINKS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
_VALUES = ("partition", "vector")
_OTHER_OBJECTS = ("permutation", "cluster", "hierarchy")
_MISSING = (9999998, 999999998)  # Pajek's codes for no value


class _Section(NamedTuple):
    kind: str
    title: str
    lines: list[str]


def _sections(file: File) -> list[_Section]:
    found: list[_Section] = []
    for line in map(str.strip, whole_text(file).decode().splitlines()):
        if start := re.fullmatch(r"\*\s*([A-Za-z]+)\s*(.*)", line):
            found.append(_Section(start[1].lower(), start[2], []))
        elif line and not line.startswith(("%", "#")):
            if not found:
                raise InputError(
                    f"{file.name} does not begin with *Vertices, as a Pajek file does.",
                    "if it is a plain table, give it the suffix .txt",
                )
            found[-1].lines.append(line)
    return found


def load_values(file: File) -> list[Any]:
    """A .clu or .vec file: one value for each vertex, in order."""
    with reading(file.name, "a Pajek partition or vector"):
        found = [section for section in _sections(file) if section.kind == "vertices"]
        if len(found) != 1:
            raise ValueError(f"it has {len(found)} *Vertices lines")
        return _values(found[0], int(found[0].title.split()[0]))


def _values(section: _Section, size: int) -> list[Any]:
    values = [float(cell) for line in section.lines for cell in line.split()]
    if len(values) != size:
        raise ValueError(f"it has {len(values):,} values for {size:,} vertices")
    kind = int if all(value.is_integer() for value in values) else float
    return [None if value in _MISSING else kind(value) for value in values]


def load_network(file: File) -> Network:
    with reading(file.name, "Pajek"):
        graphs, columns, link_sections = [], [], []
        owner = _Section("network", "", [])
        for section in _sections(file):
            if section.kind in ("network", *_VALUES, *_OTHER_OBJECTS):
                owner = section
            elif section.kind in _LINKS:
                link_sections.append(section)
            elif section.kind != "vertices":
                raise ValueError(f"graphaudit does not read its *{section.kind} section")
            elif owner.kind == "network":
                graphs.append(section)
            elif owner.kind in _VALUES:
                columns.append(section._replace(title=owner.title.strip('"') or owner.kind))
        if len(graphs) != 1:
            raise InputError(
                f"{file.name} holds {len(graphs)} Pajek networks.", "save one as a .net file"
            )
        size, first_mode = map(int, [*graphs[0].title.split(), "0"][:2])
        check_claimed_nodes(file, size)
        links = [link for section in link_sections for link in _links(section, size, first_mode)]
        attributes = {}
        for at, column in enumerate(columns, 1):
            title = re.sub(r"\.(clu|vec)$", "", column.title)
            attributes[f"{title} {at}" if title in attributes else title] = _values(column, size)
        nodes = [(at + 1, {k: v[at] for k, v in attributes.items()}) for at in range(size)]
        network = replace(from_records(file.name, nodes, links), by_position=True)
        if network.nodes.rows > size:
            raise ValueError(f"an edge ends outside its vertices, which are 1 to {size:,}")
        titles = _titles(graphs[0], size)
    if (ids := distinct(titles)) is None or network.renamed is None:
        return network
    return replace(network.renamed(ids), aliases=(np.arange(size) + 1,), by_position=True)


def _titles(vertices: _Section, size: int) -> list[str]:
    titles = [str(at + 1) for at in range(size)]
    for line in vertices.lines:
        found = _VERTEX.match(line)
        if found is None or not 1 <= int(found[1]) <= size:
            raise ValueError(f"{line!r} is not one of its vertices, which are 1 to {size:,}")
        titles[int(found[1]) - 1] = found[2] or found[3] or found[1]
    return titles


def _links(section: _Section, size: int, first_mode: int) -> Iterator[Link]:
    """A two-mode matrix has the first mode in its rows and the second in its columns."""
    directed = not section.kind.startswith("edges")
    if section.kind == "matrix":
        cells = np.array(" ".join(section.lines).split(), float)
        matrix = cells.reshape(first_mode or size, size - first_mode)
        for row, column in np.argwhere(matrix).tolist():
            weight = {"weight": float(matrix[row, column])}
            yield Link(row + 1, first_mode + column + 1, weight, not first_mode)
        return
    for line in section.lines:
        source, *rest = re.sub(r"^\d+:\s*", "", line).split()  # after the relation's number
        if section.kind.endswith("list"):
            yield from (Link(abs(int(source)), abs(int(end)), {}, directed) for end in rest)
        else:
            weighted = len(rest) > 1 and rest[1][0] in "+-.0123456789"
            weight = {"weight": float(rest[1]) if weighted else 1.0}
            yield Link(int(source), int(rest[0]), weight, directed)
