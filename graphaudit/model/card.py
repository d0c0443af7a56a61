"""The Card: a complete, plain description of how to read a dataset.

`infer` makes a Card, and `build.load` follows it without guessing. Columns are given by position,
from 0. A card that a user or the registry writes in YAML (`sources.cards.CardFile`) may leave most
of this open; inference fills in the rest.
"""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct

from graphaudit.model.dataset import NODE
from graphaudit.model.graph import Origin
from graphaudit.model.side_tables import (
    AttributeColumns,
    Extras,
    FeatureSource,
    ReferringTable,
    SharedTable,
    SplitSource,
)
from graphaudit.options import ReadOptions

RELATION = "relations/"  # begins the role of each relation's input
NODE_TABLE = "node_tables/"  # begins the role of the table of each type of shared node

Layout = Literal["auto", "planetoid", "ogb", "geom-gcn", "linqs"]

# What the first line of a text table holds. "numbers" is the 0,1,... that pandas writes above
# unnamed columns, and "counts" is a line such as "2708 5429" with the numbers of nodes and edges.
FirstLine = Literal["data", "names", "numbers", "counts"]


class TableFormat(Struct, frozen=True, kw_only=True, tag=True):
    """How to get one table out of an input. `readers.inputs.Input.table` follows it."""

    # The columns of each composite key, for which `build.load.open_input` appends one column.
    composite_keys: tuple[tuple[int, ...], ...] = ()


class DelimitedText(TableFormat, frozen=True, kw_only=True):
    """CSV, TSV or space-separated text, in one file or several, or an Excel sheet."""

    first_line: FirstLine
    delimiter: str
    quotes: bool  # False if quotes are ordinary characters
    sheets: tuple[str, ...] = ()  # the sheet to read in each workbook


class TypedTable(TableFormat, frozen=True, kw_only=True):
    """Parquet, Arrow, a database table or a data frame."""

    with_index: bool = False  # a pandas index becomes the first column


class GraphTable(TableFormat, frozen=True, kw_only=True):
    """The edges or the nodes of a graph file, a graph object or an adjacency matrix."""

    part: Literal["edges", "nodes"] = "edges"
    text: DelimitedText | None = None  # set for an adjacency matrix in a text table
    store: tuple[str, ...] = ()  # the node type or edge type, in a HeteroData object
    key: str | None = None  # the adjacency matrix among named arrays
    sparse_prefix: str | None = None  # or "adj", for a matrix stored as adj_data, adj_indices, ...
    # What identifies a node: its id, its position, or the alias with this index (such as a name).
    node_ids: Literal["id", "position"] | int = "id"
    by_name: bool = True  # the ids of an igraph object are its vertex names, if it has any
    first_id: int = 0  # the id of the first row of a Matrix Market file
    view: str | None = None  # a key of `Network.views`, such as one mode of a two-mode network
    weight: int | None = None  # the column of weights, in which a missing value is 1


class EdgeArray(TableFormat, frozen=True, kw_only=True):
    """Edges in an array, which stands alone or is one of several named arrays."""

    # Pairs of endpoints, rows of source, target and weight, or the nonzero cells of a matrix.
    holds: Literal["pairs", "triples", "nonzeros"] = "pairs"
    store: tuple[str, ...] = ()
    key: str | None = None
    attributes: tuple[str, ...] = ()  # the keys of the arrays that become further columns


class NodeArrays(TableFormat, frozen=True, kw_only=True):
    """Named arrays with one value for each node; or, without keys, one array or dict of labels."""

    store: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()  # the labels come first


class LabelLists(TableFormat, frozen=True, kw_only=True):
    """Text in which each line has a node and then any number of labels."""

    delimiter: str
    has_header: bool


class BenchmarkTable(TableFormat, frozen=True, kw_only=True):
    """The edges or the nodes in a layout that has a reader of its own in `readers.layouts`."""

    layout: Literal["planetoid", "ogb", "gli", "hgb", "pubmed-diabetes"]
    part: Literal["edges", "nodes"]
    store: tuple[str, ...] = ()  # the node type or edge type, in a heterogeneous graph
    keys: tuple[str, ...] = ()  # OGB's node files or GLI's attributes; the labels come first


AnyFormat = (
    DelimitedText | TypedTable | GraphTable | EdgeArray | NodeArrays | LabelLists | BenchmarkTable
)


class TimeColumn(Struct, frozen=True, kw_only=True):
    """A column of times, and the window of them to keep."""

    position: int
    format: Literal["number", "date", "compact date"]  # a compact date is written as 20250131
    window: tuple[float, float] | None = None  # from the first, up to but not including the second

    @property
    def is_date(self) -> bool:
        return self.format != "number"


class RowSelection(Struct, frozen=True, kw_only=True):
    """The rows that have one value in a column, as `--type-col` selects them for each relation."""

    position: int
    value: str
    rows: int


class BlankKeys(Struct, frozen=True, kw_only=True):
    """How to treat rows that lack an endpoint, in a table where such a row is simply no link."""

    # For the source and the target: whether words such as NA are missing values or real ids.
    # "ask" makes such a word an error.
    ambiguous_words: tuple[Literal["missing", "id", "ask"], ...]
    placeholders: tuple[str, ...] = ()  # further targets that stand for none, such as "unknown"


class EdgeEvents(Struct, frozen=True, kw_only=True):
    """The columns of a table whose rows add and remove edges, as in KONECT's dynamic networks."""

    sign: int  # +1 adds an edge, and -1 removes it
    time: int | None  # None: the rows are in the order of time
    is_symmetric: bool  # a row from b to a is about the same edge as one from a to b


class NodeSpec(Struct, frozen=True, kw_only=True):
    """The table of labelled nodes, and its columns by role."""

    input: str  # a key of `Card.inputs`
    format: AnyFormat
    node_type: str = NODE
    id: int | None = None  # None: the labels go by row
    first_id: int = 0  # the id of the first row, where the labels go by row
    label: int = 0
    indicator_columns: tuple[int, ...] = ()  # columns of zeros and ones that replace `label`
    # Where the labels stand on the edge rows, `id` and `label` are the source's, and these are
    # the target's.
    target_columns: tuple[int, int] | None = None
    class_names: tuple[str, ...] = ()  # for the labels 0, 1, ...
    is_multilabel: bool = False
    is_indicator_matrix: bool = False  # each multi-label cell is a row of zeros and ones
    time: TimeColumn | None = None
    label_in_doubt: bool = False  # only its name or place says that the column holds classes
    header_in_doubt: bool = False  # the first line, "0", may be the header that pandas writes
    extras: Extras | None = None


class EdgeSpec(Struct, frozen=True, kw_only=True):
    """The table of one relation, its columns by role, and the node types that it links."""

    input: str  # a key of `Card.inputs`
    format: AnyFormat
    source: int = 0
    target: int = 1
    weight: int | None = None
    time: TimeColumn | None = None
    source_type: str = NODE
    target_type: str = NODE
    # For the source and the target: the columns of the node table that it refers to, or none if
    # it holds the ids themselves.
    node_keys: tuple[tuple[int, ...], ...] = ((), ())
    # Set for a node table without ids: `source` is then an added column that counts the rows.
    first_row_id: int | None = None
    selection: RowSelection | None = None
    blank_keys: BlankKeys | None = None  # None: a row that lacks an endpoint is an error
    events: EdgeEvents | None = None
    float_ids: tuple[int, ...] = ()  # the endpoint columns that write the id 138 as 138.0
    lists_nodes: bool = False  # the input also lists its nodes, with or without edges
    check_last_id: bool = False  # refuse a text file that seems to stop within its last id
    attributes: AttributeColumns | None = None
    extras: Extras | None = None


@dataclass(frozen=True, kw_only=True)
class Card:
    """Everything that is needed to load a dataset, and to tell the user how it was read.

    Two Cards are equal if they describe the same tables in the same way.
    """

    nodes: NodeSpec
    edges: Mapping[str, EdgeSpec]  # by relation
    relation_aliases: Mapping[str, str] = field(default_factory=dict, compare=False)
    features: FeatureSource | None = field(default=None, compare=False)
    splits: tuple[SplitSource, ...] = field(default=(), compare=False)
    referring_tables: tuple[ReferringTable, ...] = field(default=(), compare=False)
    shared_tables: Mapping[str, SharedTable] = field(default_factory=dict, compare=False)  # by type
    # The `readers.inputs.Input` for each role: "edges", "labels", "features", "splits", and
    # RELATION followed by a relation's name.
    inputs: Mapping[str, Any] = field(compare=False, repr=False)
    # What the user and the YAML card gave, including the options for cleaning ids and labels.
    options: ReadOptions = field(compare=False)
    unmet_options: tuple[str, ...] = field(default=(), compare=False)  # they have nothing to act on
    # The part that stays with a graph and its results: the files used and unused, the direction,
    # the notes, the metadata, and the options that state every inferred choice.
    origin: Origin = field(compare=False)


def window_text(options: ReadOptions) -> str:
    """Return words such as "from 2020 and before 2021", or "" if there is no window of time."""
    bounds = {"from": options.since, "before": options.until}
    return " and ".join(f"{word} {time}" for word, time in bounds.items() if time)


def command_arguments(files: Mapping[str, str], options: Mapping[str, Any]) -> str:
    """Return what follows a command's name to read these files, by role, with these options.

    The role "edges" is the command's SOURCE.
    """
    others = {role: name for role, name in files.items() if role != "edges"}
    return shlex.join(map(str, _command_words(files.get("edges"), {**others, **options})))


def _command_words(source: str | None, options: Mapping[str, Any]) -> list[Any]:
    """Return a source, if there is one, followed by each option's flag and value."""
    looks_like_flag = source is not None and source != "-" and source.startswith("-")
    words = [] if source is None else [f"./{source}" if looks_like_flag else source]
    for key, value in options.items():
        flag = f"--{key.replace('_', '-')}"
        if value is True:
            words.append(flag)
        elif value is False:
            words += ["--undirected"] if key == "directed" else []
        elif isinstance(value, list | tuple):
            words += [word for item in value for word in (flag, item)]
        elif value is not None:
            words += [flag, value]
    return words
