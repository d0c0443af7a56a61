"""Each shared option's type, limits and help. Flags, card keys and checks derive from these."""

from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass
from datetime import date
from enum import StrEnum
from typing import Annotated, Any, Literal, TypedDict, get_args

from msgspec import Meta

# The options that say what kind of values a feature column holds.
DECLARED_KINDS = frozenset({"category_cols", "text_cols"})


class Panel(StrEnum):
    """The panels in which --help lists the shared options."""

    FILES = "Files"
    COLUMNS = "Columns"
    VALUES = "Labels, ids and edges"
    RELATIONS = "Relations and time"
    ENGINE = "Engine"


class Requires(StrEnum):
    """What a source must have for an option to apply. `infer.requirements` tests for each."""

    TEXT_FILE = "a text file, such as CSV"
    OPEN_HEADER = "a text file or a sheet that may have a header"
    EDGE_TABLE = "one table of edges, whose endpoint columns are not fixed by its format"
    WEIGHTS = "a relation among the labelled nodes that has this column"
    NODE_TABLE = "a table of labels, whose id column is not fixed by its format"
    NAMED_LABELS = "labels that stand among named columns, arrays or attributes"
    FEATURE_TABLE = "features from the columns of a table"
    SINGLE_LABEL = "one label for each node"
    LABELS_BY_ROW = "labels that go by row, without ids, in a format that leaves the first id open"
    NODE_TYPE = "a format with node types"
    SHARED_NEIGHBOURS = "a relation to nodes of another type"


@dataclass(frozen=True)
class OptionSpec:
    """An option's help and command-line form, attached to its type in `Options`."""

    panel: Panel
    help: str
    metavar: str | None = None
    _: KW_ONLY
    repeatable: bool = False  # takes one value or many, and stores a tuple of strings
    opposite: str | None = None  # the flag that sets it to False
    requires: Requires | None = None  # None: every source applies it, or says why it cannot


ColumnName = str | int  # or its position, from 1
Time = str | float | date
EngineName = Literal["auto", "memory", "duckdb", "spark"]


class Options(TypedDict, total=False):
    """The keyword options that every public function takes. None is the same as leaving one out.

    `label_col="team"` is `--label-col team` on the command line, and `label_col: team` in a card.
    """

    features: Annotated[
        Any,
        OptionSpec(
            Panel.FILES,
            "Features: a table with an id column, or a matrix in the order of the labels.",
            "FILE",
        ),
    ]
    splits: Annotated[
        Any,
        OptionSpec(
            Panel.FILES,
            "Splits: a table with an id column, or masks in the order of the labels.",
            "FILE",
        ),
    ]
    split: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        OptionSpec(Panel.FILES, "Use only the dataset's K-th split, counted from 1.", "K"),
    ]
    name: Annotated[str | None, OptionSpec(Panel.FILES, "The graph's name in the report.", "NAME")]
    header: Annotated[
        Literal["both", "edges", "labels", "none"] | None,
        OptionSpec(
            Panel.FILES, "Which files have a header.", "WHICH", requires=Requires.OPEN_HEADER
        ),
    ]
    literal_quotes: Annotated[
        bool | None,
        OptionSpec(
            Panel.FILES,
            "Treat quotes in text files as ordinary characters.",
            requires=Requires.TEXT_FILE,
        ),
    ]
    offline: Annotated[bool | None, OptionSpec(Panel.FILES, "Never use the network.")]

    source_col: Annotated[
        ColumnName | None,
        OptionSpec(
            Panel.COLUMNS,
            "The edges' source column: a name, or a position from 1.",
            "COL",
            requires=Requires.EDGE_TABLE,
        ),
    ]
    target_col: Annotated[
        ColumnName | None,
        OptionSpec(Panel.COLUMNS, "The edges' target column.", "COL", requires=Requires.EDGE_TABLE),
    ]
    weight_col: Annotated[
        ColumnName | None,
        OptionSpec(
            Panel.COLUMNS, "Weight the edges by this column.", "COL", requires=Requires.WEIGHTS
        ),
    ]
    id_col: Annotated[
        ColumnName | None,
        OptionSpec(
            Panel.COLUMNS,
            "The label file's id column; none if row i is node i.",
            "COL",
            requires=Requires.NODE_TABLE,
        ),
    ]
    label_col: Annotated[
        ColumnName | None,
        OptionSpec(
            Panel.COLUMNS,
            "The label column, array or attribute.",
            "COL",
            requires=Requires.NAMED_LABELS,
        ),
    ]
    category_cols: Annotated[
        str | Collection[str] | None,
        OptionSpec(
            Panel.COLUMNS,
            "Numeric feature columns to treat as categorical.",
            "COLS",
            requires=Requires.FEATURE_TABLE,
            repeatable=True,
        ),
    ]
    text_cols: Annotated[
        str | Collection[str] | None,
        OptionSpec(
            Panel.COLUMNS,
            "Feature columns to treat as free text. Inferred by default.",
            "COLS",
            requires=Requires.FEATURE_TABLE,
            repeatable=True,
        ),
    ]
    feature_cols: Annotated[
        str | Collection[str] | None,
        OptionSpec(
            Panel.COLUMNS,
            "The node table's feature columns, or none. Default: all that have no other role.",
            "COLS",
            repeatable=True,
        ),
    ]
    ignore_cols: Annotated[
        str | Collection[str] | None,
        OptionSpec(
            Panel.COLUMNS,
            "Columns to use as no feature, relation or date; TABLE.COL is another table's.",
            "COLS",
            repeatable=True,
        ),
    ]

    missing: Annotated[
        str | float | Collection[str | float] | None,
        OptionSpec(
            Panel.VALUES,
            "A label value that means unlabelled (repeatable); none makes every value a class.",
            "VALUE",
            repeatable=True,
        ),
    ]
    label_type: Annotated[
        Literal["classes", "quantity", "multi"] | None,
        OptionSpec(Panel.VALUES, "The task: classification, regression or multi-label.", "TYPE"),
    ]
    label_case: Annotated[
        Literal["keep", "fold"] | None,
        OptionSpec(
            Panel.VALUES, "Keep apart or merge labels that differ only in letter case.", "HOW"
        ),
    ]
    bins: Annotated[
        Annotated[int, Meta(ge=2, le=10**6)] | None,
        OptionSpec(
            Panel.VALUES,
            "Bin a numeric label into K classes by quantile.",
            "K",
            requires=Requires.SINGLE_LABEL,
        ),
    ]
    first_id: Annotated[
        Annotated[int, Meta(ge=0, le=1)] | None,
        OptionSpec(
            Panel.VALUES,
            "The id of the first node, if the labels have no id column.",
            "0|1",
            requires=Requires.LABELS_BY_ROW,
        ),
    ]
    id_case: Annotated[
        Literal["keep", "fold"] | None,
        OptionSpec(
            Panel.VALUES,
            "Keep apart or merge ids that differ only in letter case or character width.",
            "HOW",
        ),
    ]
    skip_id: Annotated[
        str | int | Collection[str | int] | None,
        OptionSpec(
            Panel.VALUES, "Leave out the rows with this id (repeatable).", "ID", repeatable=True
        ),
    ]
    exact_ids: Annotated[
        bool | None,
        OptionSpec(Panel.VALUES, "Match ids exactly as written, even if few of them match."),
    ]
    directed: Annotated[
        bool | None,
        OptionSpec(Panel.VALUES, "Whether the edges are directed.", opposite="undirected"),
    ]

    relation: Annotated[
        str | None,
        OptionSpec(
            Panel.RELATIONS,
            "Use this relation or node column; a,b is the metapath through a and then b.",
            "NAME",
        ),
    ]
    via: Annotated[
        str | None,
        OptionSpec(
            Panel.RELATIONS,
            "The edges are bipartite: their targets are shared nodes of this type.",
            "TYPE",
        ),
    ]
    type_col: Annotated[
        ColumnName | None,
        OptionSpec(Panel.RELATIONS, "Make one relation for each value of this edge column.", "COL"),
    ]
    node_type: Annotated[
        str | None,
        OptionSpec(
            Panel.RELATIONS,
            "The node type that has the labels.",
            "TYPE",
            requires=Requires.NODE_TYPE,
        ),
    ]
    projection: Annotated[
        Literal["members", "pairs"] | None,
        OptionSpec(
            Panel.RELATIONS,
            "How to project a bipartite relation onto the labelled nodes.",
            "HOW",
            requires=Requires.SHARED_NEIGHBOURS,
        ),
    ]
    time_col: Annotated[
        ColumnName | Collection[ColumnName] | None,
        OptionSpec(
            Panel.RELATIONS,
            "The edges' time column, RELATION=COL (repeatable), or none.",
            "COL",
            repeatable=True,
        ),
    ]
    node_time_col: Annotated[
        ColumnName | None,
        OptionSpec(Panel.RELATIONS, "The nodes' time column, or none.", "COL"),
    ]
    since: Annotated[
        Time | None, OptionSpec(Panel.RELATIONS, "Keep edges from this time on.", "TIME")
    ]
    until: Annotated[
        Time | None, OptionSpec(Panel.RELATIONS, "Keep edges before this time.", "TIME")
    ]

    engine: Annotated[
        EngineName | None, OptionSpec(Panel.ENGINE, "The compute engine, auto by default.", "NAME")
    ]
    memory_limit: Annotated[
        str | int | None,
        OptionSpec(
            Panel.ENGINE,
            "The most memory to use, such as 2GB. Default: 80% of the free memory.",
            "SIZE",
        ),
    ]
    master: Annotated[
        str | None, OptionSpec(Panel.ENGINE, "The Spark master, if no session is active.", "URL")
    ]


# Each option's type annotation and its `OptionSpec`, by key.
OPTION_TYPES: dict[str, Any] = {
    key: get_args(hint)[0] for key, hint in Options.__annotations__.items()
}
OPTION_SPECS: dict[str, OptionSpec] = {
    key: get_args(hint)[-1] for key, hint in Options.__annotations__.items()
}
# The options that name or describe the user's own data. Where the user's sources stand beside
# benchmarks, the benchmarks are read without them.
OWN_DATA_OPTIONS = frozenset(
    {"name", "labels", "features", "splits", "header", "literal_quotes", "first_id"}
    | {key for key, spec in OPTION_SPECS.items() if spec.metavar in ("COL", "COLS")}
)
