"""The Card: a complete, plain description of how to read a dataset.

`infer` makes a Card, and `build.load` follows it without guessing. Columns are given by position,
from 0. A card that a user or the registry writes in YAML (`sources.cards.CardFile`) may leave most
of this open; inference fills in the rest.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct

from graphaudit.options import ReadOptions

NODE, EDGES = "node", "edges"  # the names of the node type and the relation, where there is one
RELATION = "relations/"  # begins the role of each relation's input

Layout = Literal["auto", "planetoid", "ogb", "geom-gcn", "linqs"]

# What the first line of a text table holds. "numbers" is the 0,1,... that pandas writes above
# unnamed columns, and "counts" is a line such as "2708 5429" with the numbers of nodes and edges.
FirstLine = Literal["data", "names", "numbers", "counts"]


class TableFormat(Struct, frozen=True, kw_only=True, tag=True):
    """How to get one table out of an input. `readers.inputs.Input.table` follows it."""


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
    key: str | None = None  # the matrix among named arrays, or the prefix of its sparse parts
    # What identifies a node: its id, its position, or the alias with this index (such as a name).
    node_ids: Literal["id", "position"] | int = "id"
    labels_have_ids: bool = True  # then igraph's nodes go by name, and Matrix Market counts from 1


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


class BenchmarkTable(TableFormat, frozen=True, kw_only=True):
    """The edges or the nodes in Planetoid's pickles, or in the CSV files of an OGB folder."""

    layout: Literal["planetoid", "ogb"]
    part: Literal["edges", "nodes"]
    store: tuple[str, ...] = ()  # the node type or edge type, in a heterogeneous OGB graph
    keys: tuple[str, ...] = ()  # the stems of OGB's node files; the labels come first


AnyFormat = DelimitedText | TypedTable | GraphTable | EdgeArray | NodeArrays | BenchmarkTable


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
    split_columns: Mapping[str, int] = {}  # "split" or "set", or a mask column for each part
    feature_lists: int | None = None  # a column that holds each node's features as a list
    label_in_doubt: bool = False  # only its name or place says that the column holds classes
    header_in_doubt: bool = False  # the first line, "0", may be the header that pandas writes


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
    selection: RowSelection | None = None
    blank_keys: BlankKeys | None = None  # None: a row that lacks an endpoint is an error
    float_ids: tuple[int, ...] = ()  # the endpoint columns that write the id 138 as 138.0
    lists_nodes: bool = False  # the input also lists its nodes, with or without edges
    check_last_id: bool = False  # refuse a text file that seems to stop within its last id


class Metadata(Struct, frozen=True, kw_only=True):
    """What a YAML card says about a dataset, besides how to read it."""

    description: str = ""
    licence: str = ""
    citation: str = ""
    cite: tuple[str, ...] = ()  # keys of the registry's citations


@dataclass(frozen=True, kw_only=True)
class Card:
    """Everything that is needed to load a dataset, and to tell the user how it was read."""

    name: str
    layout: Layout = "auto"
    nodes: NodeSpec
    edges: Mapping[str, EdgeSpec]  # by relation
    features: Any = None  # where the features are, if there are any
    splits: Any = None  # where the splits are, if there are any
    directed: bool | None = None  # None: nobody has said whether the rows' direction is real
    options: ReadOptions  # as the user and the YAML card gave them, including those for cleaning

    # The `readers.inputs.Input` for each role: "edges", "labels", "features", "splits", and
    # RELATION followed by a relation's name.
    inputs: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    files: Mapping[str, str] = field(default_factory=dict)  # by role, as a user would type them
    unused_files: tuple[str, ...] = ()  # the other files of the folder

    # The inferred choices as options, and each relation's keys, as a YAML card states them.
    inferred_options: Mapping[str, Any] = field(default_factory=dict)
    relations: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    column_names: Mapping[str, str] = field(default_factory=dict)  # by role, for reports
    unmet_options: tuple[str, ...] = ()  # given, but with nothing in the data to act on
    notes: tuple[str, ...] = ()
    metadata: Metadata = field(default_factory=Metadata)

    @property
    def explicit_options(self) -> dict[str, Any]:
        """The options that would give this card without any inference."""
        return {**self.inferred_options, **self.options.given()}
