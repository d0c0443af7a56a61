"""Files whose lines give a node and then its neighbours: adjacency lists and Cytoscape's SIF."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays
from graphaudit.readers.contents import Network
from graphaudit.readers.files import File, reading
from graphaudit.readers.formats import edge_dicts
from graphaudit.readers.formats.lines import whole_text
from graphaudit.readers.formats.networks import Attributes, attributes_of, network_of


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
        records += [edge_dicts.parse(brace + rest) for _, brace, rest in below]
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
