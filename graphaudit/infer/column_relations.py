"""Relations that are columns of the node table, such as a track's album or an employee's manager.

Nodes with the same value in such a column share a neighbour. A column that holds the table's own
ids gives direct edges instead. The thresholds are judgements.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import islice

import numpy as np
from msgspec import Struct, structs

from graphaudit.errors import (
    AmbiguousError,
    Candidate,
    InputError,
    UsageError,
    attributed_to,
    listed,
    quoted,
)
from graphaudit.infer import node_types
from graphaudit.infer.edge_columns import Edges
from graphaudit.infer.ignored_columns import ignored_columns
from graphaudit.infer.inputs import attempt
from graphaudit.infer.key_columns import with_node_keys
from graphaudit.infer.located import Located
from graphaudit.infer.node_columns import Nodes
from graphaudit.infer.structure import Structure
from graphaudit.kernels import arrays, text
from graphaudit.kernels.types import Array, Arrow
from graphaudit.model import missing_values, names
from graphaudit.model.card import BlankKeys, EdgeSpec, command_arguments
from graphaudit.model.dataset import EDGES, MOST_ROUTES, NODE
from graphaudit.model.graph import LabelCopy
from graphaudit.model.ids import canonical_label, canonical_texts, id_keys
from graphaudit.model.table import SAMPLE_ROWS, Table
from graphaudit.options import ReadOptions

_MIN_CATEGORIES = 20  # text with fewer values is a status or the like, unless the table is small
_MIN_LINKED_SHARE = 0.2  # of the rows; below it, repeats are coincidences, as among names
_MAX_MODE_SHARE = 0.5  # of the rows; a country or a language often has one value above it
_MIN_WORD_SHARE = 0.1  # of the distinct values; fewer words are typing errors among numbers
_MIN_OWN_ID_SHARE = 0.8  # of the distinct values; an extract may lack some of the rows referred to
_MAX_ROWS_READ_FOR_NOTE = 20_000  # in a larger table, names and first rows choose the columns
_NO_VALUE = missing_values.WORDS | missing_values.PLACEHOLDER_KEYS
_ZEROS = frozenset({"0", "0.0"})  # the root of a hierarchy often has such a parent
_NUMBER_OR_DATE = (
    r"(?i)^([-+$€£]*[\d.,]+(e[-+]?\d+)? ?[%€]?|\d{1,4}[-/ ](\d\d?|[a-z]{3})[-/ ]\d.*|\d\d?:\d\d.*"
    r"|([a-z]{3,9}\.? \d\d?,?|\d\d? [a-z]{3,9}\.?) \d{4})$"  # with the month's name
)


class _ValueCounts(Struct, frozen=True, eq=False):
    """A column's distinct values as text, and the number of rows with each."""

    texts: Arrow
    counts: Array

    def are_among(self, words: Iterable[str]) -> Array:
        return text.is_among(text.folded(self.texts), words)

    def where(self, mask: Array) -> "_ValueCounts":
        return _ValueCounts(self.texts.filter(arrays.to_arrow(mask)), self.counts[mask])


def _is_key(table: Table, name: str) -> bool:
    """Return whether a column is a declared foreign key, or has a name such as album_id."""
    if table.keys and table.keys.reference(name):
        return True
    return node_types.is_id_name(name) or node_types.is_self_reference_name(name)


class _NodeColumn:
    """One column of the node table, as a possible relation."""

    def __init__(self, nodes: Nodes, position: int, options: ReadOptions) -> None:
        self._nodes, self._options, self._loaded = nodes, options, nodes.load(options)
        self._profile, self.position = nodes.table[position], position
        self.name = nodes.table.option_value(position)

    @cached_property
    def _all_values(self) -> _ValueCounts:
        """Every row is read, except on Spark, so that their order does not matter."""
        from pyarrow import compute

        from graphaudit.kernels.arrow_types import any_as_text

        table = self._loaded.table
        with attributed_to(table.name):
            if table.is_on_spark:
                cells = arrays.text_array(self._profile.texts)
            else:
                cells = any_as_text(arrays.to_arrow(table.read(self.position)))
        tally = compute.utf8_trim_whitespace(cells.drop_null()).value_counts()
        return _ValueCounts(tally.field("values"), arrays.to_numpy(tally.field("counts")))

    @cached_property
    def _values(self) -> _ValueCounts:
        """The values that link nodes."""
        values = self._all_values
        return values.where(~values.are_among(missing_values.WORDS | self._placeholder_words))

    @property
    def _takes_words_literally(self) -> bool:
        return self._options.exact_ids or missing_values.NO_GUESSING in self._options.missing

    @property
    def _placeholder_words(self) -> set[str]:
        words = {word.casefold() for word in self._options.missing} - {missing_values.NO_GUESSING}
        return words if self._takes_words_literally else words | missing_values.PLACEHOLDER_KEYS

    def placeholders(self, *, is_direct: bool) -> dict[str, int]:
        """Return the number of rows with each value that stands for none, such as "unknown"."""
        if self._loaded.table.is_on_spark:
            return {}
        words, values = self._placeholder_words, self._all_values
        if is_direct and not self._takes_words_literally:
            words |= _ZEROS
        values = values.where(values.are_among(words))
        if is_direct:
            values = values.where(~self._are_own_ids(values.texts))
        return dict(sorted(zip(values.texts.tolist(), values.counts.tolist(), strict=True)))

    def _are_own_ids(self, texts: Arrow) -> Array:
        if self._nodes.spec.id is None or not len(texts):
            return np.zeros(len(texts), bool)
        loaded = self._nodes.table.view(self._loaded.table)
        node_ids = self._nodes.table.input.cached(loaded[self._nodes.spec.id].all_ids)
        texts = text.folded(texts) if self._options.id_case == "fold" else texts
        return np.isin(id_keys(canonical_texts(texts)), node_ids)

    @property
    def holds_scalars(self) -> bool:
        return not any(isinstance(value, list | dict | bytes) for value in self._profile.values)

    @cached_property
    def _holds_words(self) -> bool:
        are_words = ~text.matches(self._values.texts, _NUMBER_OR_DATE)
        return bool(are_words.sum() > _MIN_WORD_SHARE * len(are_words))

    @cached_property
    def refers_to_own_rows(self) -> bool:
        """Whether the column holds ids, or another declared key, of its own table."""
        table, id_column = self._nodes.table.table, self._nodes.spec.id
        if table.keys and (key := table.keys.reference(self.name)):
            return key.parent == node_types.name_in_keys(table) and id_column is not None
        named_type, node_type = node_types.type_in_name(self.name), self._nodes.spec.node_type
        is_named_so = node_types.is_self_reference_name(self.name) or (
            node_types.is_id_name(self.name) and named_type.split("_")[-1] == node_type
        )
        if not (is_named_so or self._holds_words) or (self._options.via and self.is_doubtful):
            return False
        values = self._values.where(~self._values.are_among(_ZEROS))
        if not is_named_so:  # numbers may be ids by accident, so only the words are evidence
            values = values.where(~text.matches(values.texts, _NUMBER_OR_DATE))
        are_own = self._are_own_ids(values.texts)
        return bool(are_own.any() and are_own.mean() >= _MIN_OWN_ID_SHARE)

    @cached_property
    def is_doubtful(self) -> bool:
        """Whether only overlapping numbers would make this column's managers rows of the table."""
        table, node_type = self._nodes.table.table, self._nodes.spec.node_type
        if self._options.exact_ids or (table.keys and table.keys.reference(self.name)):
            return False
        if not node_types.is_manager_of_things(self.name, node_type) or self._holds_words:
            return False
        # Where nothing names the rows' type, a row without a manager shows a hierarchy.
        managed = self._values.where(~self._values.are_among(_ZEROS)).counts.sum()
        return node_type != NODE or bool(managed == self._loaded.exact_rows)

    def question(self) -> AmbiguousError:
        """Ask whether the column holds the table's own ids, or those of another type."""
        table, id_column = self._nodes.table, self._nodes.spec.id
        assert id_column is not None  # the column's values are among the ids
        shared = {
            "source_col": table.option_value(id_column),
            "target_col": self.name,
            "via": node_types.type_in_name(self.name),
        }
        files = dict.fromkeys(("edges", "labels"), table.input.name)
        return AmbiguousError(
            f"Column {quoted(self.name)} of {table.name} may hold ids of the table's own rows, or "
            "of a type with numbers of its own.",
            "give --exact-ids if they are its own ids; if not, give the table as both the source "
            f"and --labels, with {command_arguments({}, shared)}",
        ).offering([Candidate(shared, files), Candidate({"exact_ids": True})])

    def is_id_like(self) -> bool:
        """Return whether the column is a key, or text with many values that several rows share."""
        if not self.holds_scalars or self._profile.has_fractions:
            return False
        if self.refers_to_own_rows:
            return True
        counts = self._values.counts
        rows = int(counts.sum())
        if len(counts) < 2 or counts[counts > 1].sum() < _MIN_LINKED_SHARE * rows:
            return False
        if _is_key(self._nodes.table.table, self.name):
            return True
        has_many_values = len(counts) >= min(_MIN_CATEGORIES, math.sqrt(rows))
        return has_many_values and counts.max() <= _MAX_MODE_SHARE * rows and self._holds_words

    def copies_label(self) -> bool:
        """Return whether the column's values and the classes determine each other."""
        nodes = self._loaded
        if nodes.is_multilabel or nodes.indicator_columns or nodes.table.is_on_spark:
            return False
        label_of, value_of, rows = dict[str, str](), dict[str, str](), 0
        for part in nodes.table.parts([self.position, nodes.label]):
            columns = (arrays.to_text(arrays.plain(column)).tolist() for column in part().columns)
            for cells, count in Counter(zip(*columns, strict=True)).items():
                value, label = (canonical_label(cell or "") for cell in cells)
                if not _NO_VALUE.isdisjoint((value, label)):
                    continue
                earlier = value_of.setdefault(label, value), label_of.setdefault(value, label)
                if earlier != (value, label):
                    return False
                rows += count
        return 1 < len(label_of) < rows

    def edges(self) -> Edges:
        """Describe the relation from each row's node to its value in this column."""
        nodes, node_type = self._nodes.spec, self._nodes.spec.node_type
        other_type = node_types.type_in_name(self._profile.header) or f"column {self.name}"
        if self.refers_to_own_rows:
            other_type = node_type
        elif other_type == node_type:
            other_type = f"other {node_type}"
        # Numbers with a decimal point are compared as text, in which 7.0 is written as 7.
        has_floats = not self._holds_words and text.matches(self._values.texts, r"\.").any()
        spec = EdgeSpec(
            input=nodes.input,
            format=nodes.format,
            source=len(self._nodes.table.columns) if nodes.id is None else nodes.id,
            first_row_id=nodes.first_id if nodes.id is None else None,
            target=self.position,
            source_type=node_type,
            target_type=other_type,
            float_ids=(self.position,) if has_floats else (),
        )
        edges = Edges(spec, self._nodes.table)
        return edges if nodes.id is None else with_node_keys(edges, self._nodes, node_type, {})


def with_column_relations(structure: Structure, located: Located) -> Structure:
    """Add the node table's columns that the job takes as relations, and clean all such relations.

    Those that a card or a foreign key gave are cleaned too: placeholders are no link, and a copy of
    the label is left out unless the user asked for it.
    """
    source, options = located.files.source, located.options
    # `relations`, which lists the columns, takes no multi-label target.
    wants_all = source.wants_columns and not structure.nodes.load(options).is_multilabel
    structure, columns = _with_new_columns(structure, options, wants_all=wants_all)
    relations, copies, notes = dict(structure.relations), list[LabelCopy](), list[str]()
    wanted = options.relation or ""
    named = {structure.relation_aliases.get(wanted, wanted), *map(str.strip, wanted.split(","))}
    prefers_edge_table = source.reach == "one" and len(columns) < len(relations)
    for name, column in columns.items():
        edges = relations[name]
        is_direct = edges.spec.source_type == edges.spec.target_type
        if name not in named and (wanted or (prefers_edge_table and not is_direct)):
            continue  # the job will not use it, so it is not read
        is_in_card = bool(source.card and name in source.card.relations)
        if is_direct and not is_in_card and column.is_doubtful:
            if name in named or len(columns) == len(structure.relations):
                raise column.question()
            notes.append(f"{column.question().message} It is left out unless --relation names it.")
            del relations[name]
            continue
        if not is_direct and column.copies_label():
            is_used = name in named or is_in_card
            copies.append(LabelCopy(relation=name, column=column.name, is_used=is_used))
            notes.append(_copy_note(copies[-1]))
            if not is_used:
                del relations[name]
                continue
        relations[name], placeholder_notes = _without_placeholders(
            edges, column, is_direct=is_direct
        )
        notes += placeholder_notes
    if not relations:
        raise _no_relation(structure.nodes, copies)
    return structs.replace(
        structure,
        relations=relations,
        column_relations=tuple(name for name in columns if name in relations),
        label_copies=tuple(copies),
        notes=(*structure.notes, *notes),
    )


def unused_columns(structure: Structure, located: Located) -> tuple[str, ...]:
    """Return the id-like columns that `relations` would list beside the structure's relations."""
    nodes, options, relations = structure.nodes, located.options, structure.relations
    names_no_relation = list(relations) == [EDGES] and options.relation is None
    if names_no_relation or (located.files.source.reach != "one" and options.relation is None):
        return ()
    if not (nodes.has_chosen_columns and nodes.table.has_header) or nodes.spec.target_columns:
        return ()
    known = [edges.spec.target for edges in relations.values() if _is_node_column(edges, nodes)]
    if nodes.table.table.rows <= _MAX_ROWS_READ_FOR_NOTE:
        plain = filter(partial(_is_plainly_no_relation, nodes), nodes.table.candidates)
        columns = _id_like_columns(nodes, [*known, *plain], options)
        found = [column.name for column in columns if attempt(column.copies_label) is False]
    else:
        taken = {*known, nodes.spec.id, nodes.spec.label}
        taken |= ignored_columns(nodes.table.table, options, is_node_table=True)
        profiles = (nodes.table[position] for position in nodes.table.candidates)
        found = [
            profile.name
            for profile in profiles
            if profile.position not in taken
            and _is_key(nodes.table.table, profile.name)
            and 1 < len(set(profile.filled_texts)) < len(profile.filled_texts)
        ]
    return tuple(name for name in found if name not in relations)


def _is_plainly_no_relation(nodes: Nodes, position: int) -> bool:
    """Return whether the first rows show dates or a few categories, so the rest need no reading."""
    table, profile = nodes.table.table, nodes.table[position]
    if table.rows <= SAMPLE_ROWS or _is_key(table, profile.name):
        return False
    texts = profile.filled_texts
    # The halves of a sorted column differ, and it may have many more values further down.
    first, second = set(texts[: len(texts) // 2]), set(texts[len(texts) // 2 :])
    if first == second and 1 < len(first) < _MIN_CATEGORIES / 2:
        return True
    return bool(texts) and all(map(re.compile(_NUMBER_OR_DATE).match, texts))


def _with_new_columns(
    structure: Structure, options: ReadOptions, *, wants_all: bool
) -> tuple[Structure, dict[str, _NodeColumn]]:
    """Add the named column or the id-like ones. Also return every relation that is a column."""
    nodes, relations = structure.nodes, dict(structure.relations)
    columns = {
        name: _NodeColumn(nodes, edges.spec.target, options)
        for name, edges in relations.items()
        if _is_node_column(edges, nodes)
    }
    known = {column.position: name for name, column in columns.items()}
    added, aliases = [], dict(structure.relation_aliases)
    if options.relation is None:
        if wants_all or not relations:
            room = max(MOST_ROUTES - len(relations), 0)
            added = list(islice(_id_like_columns(nodes, known, options), room))
    elif options.relation not in aliases and (named := _named_column(structure, options)):
        aliases[options.relation] = known.get(named.position, named.name)
        added = [] if named.position in known else [named]
    for column in added:
        if column.name not in relations:
            relations[column.name], columns[column.name] = column.edges(), column
    return structs.replace(structure, relations=relations, relation_aliases=aliases), columns


def _is_node_column(edges: Edges, nodes: Nodes) -> bool:
    """Return whether a relation leads from the node table's id to another of its columns."""
    spec, table = edges.spec, nodes.table
    if edges.table.name != table.name or not nodes.has_chosen_columns or any(spec.node_keys):
        return False
    leading = slice(spec.target + 1)  # a composite key is a column that only one of them may have
    return spec.source == nodes.spec.id and edges.table.columns[leading] == table.columns[leading]


def _named_column(structure: Structure, options: ReadOptions) -> _NodeColumn | None:
    """Return the column that `--relation` names, or None if it names something else."""
    nodes, wanted = structure.nodes, options.relation
    if wanted is None or wanted in structure.relations or nodes.spec.target_columns:
        return None
    if structure.relations:  # a name that is no column gets the error that lists the relations
        position = attempt(nodes.table.given, wanted, "--relation")
    else:
        position = nodes.table.given(wanted, "--relation")
    if position is None:
        return None
    column = _NodeColumn(nodes, position, options)
    if position in (nodes.spec.label, *nodes.spec.indicator_columns):
        problem = "is the label"
    elif position == nodes.spec.id:
        problem = "holds the ids of the nodes"
    elif position in ignored_columns(nodes.table.table, options, is_node_table=True):
        problem = "is named in --ignore-cols"
    elif not column.holds_scalars:
        problem = "does not hold one number or text in each cell"
    else:
        return column
    raise UsageError(
        f"Column {quoted(column.name)} of {nodes.table.name} {problem}, so it is not a relation.",
        "give --relation another column, or list the relations with graphaudit relations",
    )


def _id_like_columns(
    nodes: Nodes, known: Iterable[int], options: ReadOptions
) -> Iterator[_NodeColumn]:
    """Yield the id-like columns that have no role, and are not `known` as relations."""
    table, spec = nodes.table, nodes.spec
    if not (nodes.has_chosen_columns and table.has_header):
        return
    taken = {*known, spec.id, spec.label, *spec.indicator_columns, *table.split_columns.values()}
    taken |= ignored_columns(table.table, options, is_node_table=True)
    for profile in table.one_at_a_time(range(len(table.columns))):
        if profile.position in taken or names.is_index(profile.name):
            continue
        # The sample rules out columns of plain numbers, of which there may be thousands.
        texts = profile.filled_texts
        if _is_key(table.table, profile.name) or not texts or not all(map(names.is_numeric, texts)):
            column = _NodeColumn(nodes, profile.position, options)
            if attempt(column.is_id_like):
                yield column


def _without_placeholders(
    edges: Edges, column: _NodeColumn, *, is_direct: bool
) -> tuple[Edges, list[str]]:
    """Let blank cells and placeholders be no link, and return a note on the placeholders."""
    # Placeholders are told from ids, so those of a reference to another key would be misjudged.
    placeholders = {} if any(edges.spec.node_keys) else column.placeholders(is_direct=is_direct)
    blank_keys = BlankKeys(ambiguous_words=("id", "id"), placeholders=tuple(placeholders))
    edges = edges.with_spec(blank_keys=blank_keys)
    if not placeholders:
        return edges, []
    note = (
        f"In column {quoted(column.name)}, a placeholder is no link: {listed(placeholders)}, in "
        f"{sum(placeholders.values()):,} of its rows. --missing none keeps such values."
    )
    return edges, [note]


def _copy_note(copy: LabelCopy) -> str:
    outcome = "so its measures say nothing new" if copy.is_used else "so it is left out"
    return (
        f"The relation {quoted(copy.relation)} is only a copy of the label, {outcome}: its values "
        "and the classes determine each other."
    )


def _no_relation(nodes: Nodes, copies: list[LabelCopy]) -> InputError:
    copied = [copy.column for copy in copies]
    exception = f", except for a copy of the label: {listed(copied)}" if copies else ""
    return InputError(
        f"{nodes.table.name} has labels, but no column that clearly links its rows{exception}. "
        f"Its columns are {listed(nodes.table.columns, 20)}.",
        "name a column with --relation, or give an edge file and this table with --labels; if its "
        "rows are edges, give --source-col and --target-col",
    )
