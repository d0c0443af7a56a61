"""The words that stand for a missing value, all in lower case.

`WORDS` is the general set. The other sets differ from it for one kind of column each, because a
word that cannot be a number may well be a class or an id.
"""

# `--missing none` turns the guessing off: no word stands for a missing label or id.
NO_GUESSING = "none"

# Placeholders that only programs write: NumPy's NaN, SQL's NULL, MySQL's \N and pandas' <NA>.
UNAMBIGUOUS = frozenset({"nan", "null", "\\n", "<na>"})
# These may be real among text values: NA is Namibia, and None is a plan or a brand.
AMBIGUOUS = frozenset({"na", "n/a", "#n/a", "none"})
# In a column of numbers or booleans, all of them are missing, and so is an empty cell.
WORDS = UNAMBIGUOUS | AMBIGUOUS | {""}

# What a spreadsheet writes in a cell whose formula has failed.
SPREADSHEET_ERRORS = frozenset({"#n/a", "#ref!", "#value!", "#div/0!", "#name?", "#num!", "#null!"})
# What people type in place of a value.
_PUNCTUATION = frozenset({"?", "-"})
_UNLABELLED = frozenset({"unlabelled", "unlabeled"})

# pandas writes a missing time as NaT.
IN_TIMES = WORDS | {"nat"}
# A missing feature is imputed and flagged, so a wrong guess loses little and the set is wide.
IN_FEATURES = WORDS | SPREADSHEET_ERRORS | _PUNCTUATION
# In a column that names each node's split, these put a node in no split.
IN_SPLITS = WORDS | _UNLABELLED | {"unused", "other"}
# Many datasets give -1 to an unlabelled node.
IN_NUMERIC_LABELS = WORDS | {"-1"}
# Among text labels, each of these may be a class or a missing label, so the user must say which.
AMBIGUOUS_LABELS = (
    AMBIGUOUS
    | SPREADSHEET_ERRORS
    | _PUNCTUATION
    | _UNLABELLED
    | {"-1", ".", "n.a.", "unknown", "missing", "(blank)"}
)
# In a column of the node table that is a relation, each of these would otherwise become a hub.
PLACEHOLDER_KEYS = AMBIGUOUS_LABELS | {
    *("--", "-1.0", "(none)", "(unknown)", "[unknown]", "<unknown>", "undefined", "unspecified"),
    *("unassigned", "not available", "not applicable", "not specified", "not given", "tbd"),
}
# An endpoint with such an id, which the label table lacks, is more likely a gap than a node.
SUSPICIOUS_IDS = WORDS | SPREADSHEET_ERRORS
