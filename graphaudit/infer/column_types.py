"""The type of node that each column of some tables holds: by declared keys, titles and values."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec import Struct

from graphaudit.infer import evidence, kinds
from graphaudit.kernels.types import Array
from graphaudit.model import missing_values, names
from graphaudit.model.dataset import NODE
from graphaudit.model.table import Table

_LEAST_FIT = 0.02  # of a column's distinct texts, as few nodes may have labels
_FEWEST_SHARED = 20  # a text column with fewer values is a status or the like
_DATE = re.compile(r"\d{1,4}([-/])\w{1,3}\1\d|\d\d?\.\d\d?\.\d{4}|\d\d?:\d\d")


class Labelled(Struct, frozen=True, eq=False):
    kind: str
    keys: Array
    table: Table
    id: int | None
    labels: Sequence[int]  # the columns that may be the label, which no relation may use


class Typed(Struct, eq=False):
    kinds: dict[int, str]
    own: int | None  # the column that names the table's own rows
    is_doubtful: bool = False  # only a title says that some numbers are of another type


def of_tables(tables: Sequence[Table], labelled: Labelled) -> list[Typed]:
    own = [labelled.id if table is labelled.table else own_key(table) for table in tables]
    by_table = {
        kinds.of_table(table): kinds.of_key(table, at)
        for table, at in zip(tables, own, strict=True)
        if at is not None
    }
    if labelled.id is not None and not _declared(labelled.table, labelled.id):
        by_table[kinds.of_table(labelled.table)] = labelled.kind
    found = [_typed(t, at, labelled, by_table) for t, at in zip(tables, own, strict=True)]
    uses = Counter(kind for one in found for kind in one.kinds.values())
    for table, one in zip(tables, found, strict=True):
        if one.own is None and len(one.kinds) > 2:  # as txn_id in a table of transfers
            unused = (at for at, kind in one.kinds.items() if uses[kind] == 1)
            one.own = next((at for at in unused if evidence.is_distinct(table, at, 0.99)), None)
    return found


def own_key(table: Table) -> int | None:
    """The column that names the table's own rows, as orders.order_id does."""
    if table.keys and (table.keys.primary or table.keys.foreign):
        return table.columns.index(table.keys.primary) if table.keys.primary else None
    for at in evidence.candidates(table) if table.has_header else ():
        title = table.columns[at]
        is_own = names.key(title) == "id" or (
            kinds.is_id_title(title) and kinds.of_title(title) == kinds.of_table(table)
        )
        if is_own and evidence.is_distinct(table, at, 0.99):
            return at
    return None


def _declared(table: Table, at: int) -> tuple[str, str | None] | None:
    return table.keys.foreign.get(table.columns[at]) if table.keys else None


def _typed(table: Table, own: int | None, labelled: Labelled, by_table: Mapping[str, str]) -> Typed:
    found, is_labels = Typed({}, own), table is labelled.table
    has_keys = bool(table.keys and table.keys.foreign)
    for at in evidence.candidates(table):
        is_id, kind = kinds.is_id_title(table.columns[at]), None
        has_both_ends = list(found.kinds.values()).count(labelled.kind) >= 2
        if is_labels and (at == own or at in labelled.labels):
            kind = labelled.kind if at == own else None
        elif target := _declared(table, at):
            kind = _referred_to(*target, labelled, by_table)
        elif at == own:
            kind = by_table[kinds.of_table(table)]
        elif not (has_keys and (is_labels or not is_id)):
            kind = _undeclared(table, at, labelled, by_table, needs_title=has_both_ends)
            if kind and kind not in (labelled.kind, *by_table.values()):
                found.is_doubtful |= not is_labels and _could_be_labelled(table, at, labelled)
        if kind is not None:
            found.kinds[at] = kind
    near = [at for at, kind in found.kinds.items() if kind == labelled.kind]
    if len(near) == 1 and not is_labels:
        others = (at for at in evidence.candidates(table) if at not in found.kinds)
        for at in [at for at in others if _is_far(table, near[0], at)]:
            title = table.columns[at] if table.has_header else ""
            found.kinds[at] = kinds.of_title(title) or kinds.of_table(table)
    return found


def _referred_to(
    table: str, column: str | None, labelled: Labelled, by_table: Mapping[str, str]
) -> str:
    """A key to another column of the label table, such as an email, has values of its own."""
    target, ids = kinds.of_table_name(table), labelled.table.columns[labelled.id or 0]
    kind = by_table.get(target, target)
    is_to_labels = kind == labelled.kind and target == kinds.of_table(labelled.table)
    if is_to_labels and column and column.casefold() != ids.casefold():
        return f"{kind} {column}"
    return kind


def _cells(table: Table, at: int) -> list[str]:
    texts = map(str, table.sample(at))
    return [text for text in texts if text.casefold() not in missing_values.WORDS]


def _undeclared(
    table: Table, at: int, labelled: Labelled, by_table: Mapping[str, str], *, needs_title: bool
) -> str | None:
    title = table.columns[at] if table.has_header else ""
    named, is_id, cells = kinds.of_title(title), kinds.is_id_title(title), _cells(table, at)
    named = by_table.get(named, named)
    if not cells or evidence.has_fractions(table, at) or kinds.id_space(title):
        return kinds.id_space(title)
    if named != labelled.kind and named in by_table.values():
        return named
    if names.is_index(table.columns[at]) or (table is labelled.table and not is_id):
        return None
    fit = evidence.fit(table, at, labelled.keys)
    if fit.known and not names.is_number(cells[0]) and fit.share >= _LEAST_FIT:
        return labelled.kind
    # Small numbers, as in an age or a file of classes, are often node ids by accident.
    is_untitled_end = not needs_title and fit.known > _most_known(table, at, labelled) / 10
    is_open = kinds.may_be(title, labelled.kind) and (title or at < 2)
    is_first_id = labelled.kind == NODE and at == 0 and is_id and fit.share > 0.9
    if fit.known and (is_open or is_first_id) and (is_id or is_untitled_end):
        return labelled.kind
    if fit.known and named == labelled.kind:
        return named
    return (named or None) if is_id and named != labelled.kind else None


def _most_known(table: Table, at: int, labelled: Labelled) -> int:
    return min(len(evidence.sample(table, at)), len(labelled.keys))


def _could_be_labelled(table: Table, at: int, labelled: Labelled) -> bool:
    fit = evidence.fit(table, at, labelled.keys)
    return fit.share > 0.99 and fit.known > _most_known(table, at, labelled) * 0.7


def _is_far(table: Table, near: int, at: int) -> bool:
    """Nodes that repeat have links, and not an attribute. A wide table's numbers are amounts."""
    is_label = table.has_header and names.key(table.columns[at]) in (*names.LABELS, *names.SPLIT)
    if is_label or evidence.is_distinct(table, near, 0.95) or evidence.has_fractions(table, at):
        return False
    if len(table.columns) == 2:
        return True
    cells = _cells(table, at)
    is_shared = _FEWEST_SHARED <= len(set(cells)) < 0.98 * len(cells)
    return is_shared and not (names.is_number(cells[0]) or _DATE.match(cells[0]))
