"""Which copies of the label the first revision of the rules could find; see `checks.revisions`."""

import numpy as np

from graphaudit.leaks.candidates import Candidate
from graphaudit.model import names
from graphaudit.model.columns import RawColumn

_FIRST_REVISION_CATEGORIES = 99  # it pooled the rarer categories before it tested a column
# A judgement: a cast to 32 bits merges a few close measurements by chance, which hides no copy.
_MIN_KEPT_SHARE = 0.9


def copy_revision(candidate: Candidate) -> int:
    """Return the first revision of the rules that finds a copy of the label in these values."""
    is_new = candidate.is_derived or (
        candidate.whole is not None and _was_skipped_or_altered(candidate.whole)
    )
    return 2 if is_new else 1


def _was_skipped_or_altered(column: RawColumn) -> bool:
    """Return whether the first revision may have passed over a column, or merged its values."""
    is_named_like_a_role = names.is_index(column.name) or (
        names.key(column.name) in names.PART_OF_MASK
    )
    if is_named_like_a_role or column.kind in ("text", "date") or column.offset:
        return True
    distinct = np.unique(column.values[~column.is_missing])
    if column.has_codes or column.spellings is not None:
        return len(distinct) > _FIRST_REVISION_CATEGORIES
    with np.errstate(over="ignore"):
        return len(np.unique(distinct.astype(np.float32))) < _MIN_KEPT_SHARE * len(distinct)
