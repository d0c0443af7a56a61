"""The conventional column and attribute names for each role, normalised as by `key`."""

import re

from graphaudit.model import booleans, missing_values

# Names of the source and the target column.
EDGE_PAIRS = (
    ("src", "dst"),
    ("source", "target"),
    ("from", "to"),
    ("u", "v"),
    ("id1", "id2"),
    ("node1", "node2"),
    ("startid", "endid"),
    ("sourcenodeid", "targetnodeid"),
    ("fromnodeid", "tonodeid"),
    ("source", "destination"),
    ("src", "dest"),
    ("src", "tgt"),
    ("srcid", "dstid"),
    ("sourceid", "targetid"),
    ("fromid", "toid"),
)
IDS = ("id", "node", "nodeid", "vertex", "vertexid", "name")
LABELS = ("label", "labels", "class", "y", "target", "category", "nodelabel", "nodelabels")
WEIGHTS = ("weight", "weights", "edgeweight")
FEATURES = ("features", "feature", "nodefeatures", "nodefeat", "x", "embedding")
# Names of the id column in a table of splits or features.
SIDE_IDS = ("id", "ids", "node", "nodes", "nodeid", "nodeids", "vertex", "vertexid")
SPLIT = ("split", "splits")
# These name a split only where their values are train, valid and test.
MAYBE_SPLIT = (
    *("set", "subset", "dataset", "partition", "part", "fold", "stage", "phase", "usage", "role"),
    *("mask", "datasplit", "splitname", "splittype", "traintest", "trainvaltest", "traintestsplit"),
)
HOLDOUT = ("holdout", "heldout")
# The words for each part of a split.
PARTS = {
    "train": ("train", "training"),
    "validation": ("val", "valid", "validation", "dev"),
    "test": ("test", "testing", *HOLDOUT),
}
PART_OF_WORD = {word: part for part, words in PARTS.items() for word in words}
# Names of a mask or an index array for each part, such as train_mask or idx_test.
MASKS = {
    part: tuple(
        form.format(word)
        for word in words
        for form in ("{}mask", "{}masks", "{}", "is{}", "{}idx", "idx{}", "{}index")
    )
    for part, words in PARTS.items()
}
PART_OF_MASK = {form: part for part, forms in MASKS.items() for form in forms}
# A first row that has these names is probably a header.
KNOWN = frozenset(sum(EDGE_PAIRS, ()) + IDS + LABELS + WEIGHTS + SPLIT)


def key(name: object) -> str:
    """Normalise a column name by removing letter case, punctuation and Neo4j's type suffixes.

    ":START_ID(Paper)" becomes "startid", and "x:ID" becomes "id".
    """
    text = re.sub(r"\(.*\)$", "", str(name).strip()).casefold()
    if text.endswith(":id"):
        return "id"
    return re.sub(r"[\W_]", "", re.sub(r"(?<=.):(int|long|float|double|string)$", "", text))


def is_index(name: str) -> bool:
    """Return whether this is a name that pandas or R gives to a saved row index."""
    return key(name) in ("", "unnamed0", "indexlevel0", "level0", "index")


def is_number(cell: str) -> bool:
    """Return whether the text is a decimal number, with a point or a comma."""
    return re.fullmatch(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?", cell) is not None


def is_numeric(cell: str) -> bool:
    """Return whether the text is a number, a boolean, or a missing value among numbers."""
    word = cell.casefold()
    return is_number(cell) or word in missing_values.WORDS or word in booleans.LITERALS
