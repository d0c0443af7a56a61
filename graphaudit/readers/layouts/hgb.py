"""Read a folder of the Heterogeneous Graph Benchmark (HGB) of Lv et al. (2021).

The files are tab-separated, and the nodes of all types share one range of ids:

    node.dat                    id, name, type and, optionally, comma-separated features
    link.dat                    source, target, type and weight
    label.dat, label.dat.test   id, name, type and comma-separated labels
    info.dat                    the names of the types and classes, as JSON or as text tables
"""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
from msgspec import Struct

from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column, Matrix
from graphaudit.model.card import BenchmarkTable
from graphaudit.model.side_tables import SplitRows, StoredMatrix
from graphaudit.model.table import Table
from graphaudit.readers.files import File, Folder, reading
from graphaudit.readers.formats.lines import numbered_lines, read_whole_text
from graphaudit.readers.formats.split_arrays import build_splits

NODES, LINKS, INFO = "node.dat", "link.dat", "info.dat"
LABEL_FILES = {"train": "label.dat", "test": "label.dat.test"}
# Some copies have the true test labels in this file. In such a copy of DBLP, label.dat.test agrees
# with it only as often as random labels would.
_FULL_TEST_LABELS = "label.dat.test_full"
_LINK_COLUMNS = ("source", "target", "type", "weight")


class Names(Struct, frozen=True):
    """What info.dat calls each number."""

    node_types: Mapping[str, str] = {}
    link_types: Mapping[str, str] = {}
    classes: Mapping[str, Mapping[str, str]] = {}  # by node type


class NodeLine(Struct, frozen=True):
    id: int
    type: str
    values: str  # the features in node.dat, and the labels in label.dat


def _empty(file: File) -> InputError:
    return InputError(f"{file.name} is empty.", "check that the download is complete")


def _node_lines(file: File) -> Iterator[NodeLine]:
    for number, line in numbered_lines(file):
        cells = [cell.strip() for cell in line.split("\t", 3)]
        if len(cells) < 3 or not (cells[0].isdecimal() and cells[2].isdecimal()):
            raise InputError(
                f"{file.name}, line {number} is not a node: {quoted(line)}.",
                "begin each line with a numeric id, a name and a type number, separated by tabs",
            )
        yield NodeLine(int(cells[0]), cells[2], "".join(cells[3:]))


def _names_in_json(text: str) -> Names:
    info = json.loads(text)
    links = info.get(LINKS, {}).get("link type", {})
    return Names(
        info.get(NODES, {}).get("node type", {}),
        {number: link["meaning"] for number, link in links.items()},
        info.get(LABEL_FILES["train"], {}).get("node type", {}),
    )


def _names_in_tables(text: str) -> Names:
    """Read the form that Freebase has, in which a blank line ends each table."""

    def rows(header: str) -> list[list[str]]:
        table = re.search(rf"^{header}\s*\n((?:\d.*\n?)*)", text, re.MULTILINE)
        return [re.split(r"\t+", line.strip()) for line in table[1].splitlines()] if table else []

    classes: dict[str, dict[str, str]] = {}
    for node_type, number, name in rows(r"TYPE\s+CLASS\s+MEANING"):
        classes.setdefault(node_type, {})[number] = name
    return Names(
        {row[0]: row[-1].lower() for row in rows(r"TYPE\s+MEANING")},
        {row[0]: row[-1].lower() for row in rows(r"LINK\s+START\s+END\s+MEANING")},
        classes,
    )


class HgbFolder:
    """The decoded files of one graph. Types are given by their numbers, as text."""

    def __init__(self, folder: Folder) -> None:
        self.files = dict(folder.files)
        if full := folder.find(_FULL_TEST_LABELS):
            self.files[LABEL_FILES["test"]] = full

    @cached_property
    def names(self) -> Names:
        if (file := self.files.get(INFO)) is None:
            return Names()
        with reading(file.name, "HGB's description of the types"):
            text = re.sub(r"\r\n?", "\n", read_whole_text(file).decode())
            return _names_in_json(text) if text.lstrip()[:1] == "{" else _names_in_tables(text)

    @cached_property
    def node_types(self) -> dict[int, str]:
        """The type of each node, in the order of node.dat."""
        return {node.id: node.type for node in _node_lines(self.files[NODES])}

    @cached_property
    def labels(self) -> dict[str, list[NodeLine]]:
        """The lines of the label files, by part of the split."""
        files = {part: self.files[path] for part, path in LABEL_FILES.items() if path in self.files}
        labels = {part: list(_node_lines(file)) for part, file in files.items()}
        for part, nodes in labels.items():
            if not nodes:
                raise _empty(files[part])
            for node in nodes:
                if self.node_types.get(node.id) != node.type:
                    raise InputError(
                        f"{files[part].name} labels node {quoted(node.id)} of type {node.type}, "
                        f"which {NODES} does not have.",
                        "check that the files are complete, and belong to the same graph",
                    )
        return labels

    @cached_property
    def links(self) -> dict[str, dict[str, Array]]:
        """The source, target and weight columns of each type of link."""
        file = self.files[LINKS]
        with reading(file.name, "HGB's links"):
            if next(numbered_lines(file), None) is None:
                raise _empty(file)
            lines = (line for _, line in numbered_lines(file))
            dtype = [(name, float if name == "weight" else np.int64) for name in _LINK_COLUMNS]
            links = np.loadtxt(lines, dtype, ndmin=1)
        return {
            str(link_type): {
                name: links[name][links["type"] == link_type]
                for name in ("source", "target", "weight")
            }
            for link_type in np.unique(links["type"])
        }

    def endpoint_type(self, link_type: str, endpoint: str) -> str:
        """Return the type of the "source" or the "target" of all the links of one type."""
        ids = np.unique(self.links[link_type][endpoint]).tolist()
        types = {self.node_types.get(node) for node in ids}
        if len(types) > 1 or (node_type := types.pop()) is None:
            raise InputError(
                f"In {self.files[LINKS].name}, the {endpoint}s of the links of type {link_type} "
                f"are not all nodes of one type in {NODES}.",
                "list every node, and give each pair of node types a link type of its own",
            )
        return node_type

    def ids(self, node_type: str) -> Array:
        return np.array([node for node, own in self.node_types.items() if own == node_type])

    def table(self, format: BenchmarkTable) -> Table:
        (number,) = format.store
        if format.part == "edges":
            return Table.of(f"{self.files[LINKS].name}: type {number}", self.links[number])
        # A node that is labelled twice gets two rows, so that the usual rules apply to them.
        labelled = [node for part in self.labels.values() for node in part if node.type == number]
        unlabelled = np.setdiff1d(self.ids(number), [node.id for node in labelled]).tolist()
        rows = sorted(
            [*((node.id, node.values) for node in labelled), *((i, "") for i in unlabelled)]
        )
        ids, labels = zip(*rows, strict=True)
        columns: dict[str, Column] = {"id": np.array(ids), "label": arrays.text_array(labels)}
        return Table.of(self.files[LABEL_FILES["train"]].name, columns)

    def splits(self, node_type: str) -> tuple[SplitRows, ...]:
        """Return the split into the two label files. HGB leaves the validation set to its users."""
        if len(self.labels) < len(LABEL_FILES):
            return ()
        ids, name = self.ids(node_type), self.files[LABEL_FILES["test"]].name
        parts = {
            part: np.isin(ids, [node.id for node in nodes]) for part, nodes in self.labels.items()
        }
        masks = build_splits(name, parts, len(ids))
        return () if masks is None else (SplitRows(name, ids, masks),)

    def features(self, node_type: str, ids: Array) -> StoredMatrix | None:
        """Return the features of the nodes `ids`, if their type has any."""
        file = self.files[NODES]
        first = next(node for node in _node_lines(file) if node.type == node_type)
        return NodeFeatures(file.name, file, ids) if first.values else None


class NodeFeatures(StoredMatrix, frozen=True, eq=False):
    """The last column of node.dat."""

    file: File
    ids: Array  # the node of each row of the matrix

    def read(self) -> Matrix:
        with reading(self.name, "features"):
            wanted = set(self.ids.tolist())
            rows = {
                node.id: np.array(node.values.split(","), np.float32)
                for node in _node_lines(self.file)
                if node.id in wanted
            }
            return np.stack([rows[node] for node in self.ids.tolist()])
