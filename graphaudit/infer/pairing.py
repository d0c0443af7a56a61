"""Which of a folder's files are the edges and the labels, judged by how their values overlap."""

import re
from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from graphaudit.errors import (
    MAX_CHOICES,
    AmbiguousError,
    Candidate,
    GraphAuditError,
    InputError,
    UsageError,
    listed,
)
from graphaudit.infer.edge_columns import (
    Edges,
    TooFewColumns,
    endpoint_label_columns,
    possible_endpoints,
)
from graphaudit.infer.headers import has_node_sheet, open_table
from graphaudit.infer.inputs import attempt, open_edges, open_labels
from graphaudit.infer.matching import count_matched_endpoints
from graphaudit.infer.node_columns import NodeIds, Nodes, label_column, possible_ids
from graphaudit.infer.profiles import InputTable
from graphaudit.infer.unreadable import raise_if_locked
from graphaudit.kernels import arrays
from graphaudit.model import names
from graphaudit.model.ids import id_keys
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File, Folder
from graphaudit.readers.inputs import Input
from graphaudit.readers.parts import all_parts

Choice = dict[str, Input]  # the edges, and the labels if they are in another file

_MAX_FILES = 40  # each is compared with every other
_FEW_PARTS = 4  # so few files with similar names may be different tables
_RAW_SAMPLE_BYTES = 4096
_LABEL_FILE = re.compile(r"label|class|target|categor|group|communit|\by\b")
_OTHER_LABELS = re.compile(r"pred|nois|pseudo|edge_|graph_")
_HINT = "give the edge file, or a glob of its parts, and the label file with --labels"


class _Pair(Struct, frozen=True):
    """An edge file and a label file that fit together."""

    edges: Input
    labels: Input
    matched_endpoints: int  # how many of the two endpoint columns hold node ids
    lacks_label_column: bool
    lacks_standard_names: tuple[bool, bool]  # for the label column, and for the label file


class _Failure(Struct, frozen=True):
    """An edge file and a label file that could not be read together."""

    edges: Input
    labels: Input
    error: GraphAuditError


def pair_files(
    folder: Folder,
    edge_tables: Mapping[str, Input],
    label_tables: Mapping[str, Input],
    given: Mapping[str, Input],
    options: ReadOptions,
) -> Choice:
    """Return the one pair of candidates that fits, or the one file that is a whole graph."""
    if len(edge_tables) > _MAX_FILES:
        raise InputError(
            f"{folder.name} holds over {_MAX_FILES} tables that could be the edges.", _HINT
        )
    has_labels = "labels" in given
    edges = _ungroup(list(edge_tables.values()), only_mixed=True)
    labels = (
        [given["labels"]] if has_labels else _ungroup(list(label_tables.values()), only_mixed=True)
    )
    if len(edges) == 1 and has_labels:
        return {"edges": edges[0]}
    graphs = [] if has_labels else _labelled_graphs(edges, options)
    are_tables = all(graph.is_table_file for graph in graphs)
    if len(graphs) == len(edges) > 1 and "*" in folder.name and are_tables:
        return {"edges": Input(all_parts(folder))}

    pairs, failures = _find_pairs(edges, labels, options) if are_tables else ([], [])
    if not (pairs or graphs or has_labels):
        pairs, _ = _find_pairs(_ungroup(edges), _ungroup(labels), options)
    choices = [{"edges": pair.edges, "labels": pair.labels} for pair in _best_pairs(pairs)]
    if graphs and all(pair.lacks_label_column for pair in pairs):
        choices = [{"edges": graph} for graph in graphs]
    _refuse_unreadable_edges(failures, choices, labels, options)
    if len(choices) == 1:
        return choices[0]
    if choices:
        raise _ambiguity(folder, choices, given)

    if len(edges) == 1:  # reading the files will say what is wrong with them
        others = [source for source in labels if source is not edges[0]]
        is_named = label_tables.keys().isdisjoint(edge_tables) and all(
            map(_LABEL_FILE.search, label_tables)
        )
        if len(others) == 1 and (is_named or attempt(_has_id_column, others[0], options)):
            return {"edges": edges[0], "labels": others[0]}
        return {"edges": edges[0]}
    causes = [failure.error for failure in failures if not isinstance(failure.error, TooFewColumns)]
    raise InputError(
        f"No two files of {folder.name} fit together as edges and labels: "
        f"{listed(edge_tables, 12)}.{f' {causes[0].message}' if causes else ''}",
        _HINT,
    )


def _ambiguity(folder: Folder, choices: list[Choice], given: Mapping[str, Input]) -> AmbiguousError:
    """Return an error that offers a command for each choice of files."""
    file_names = [
        {role: source.name for role, source in {**choice, **given}.items() if source.is_file}
        for choice in choices
    ]
    role = "edges" if len({files["edges"] for files in file_names}) > 1 else "labels"
    offered = list(file_names)
    used = {name for files in file_names for name in files.values()}
    if role == "edges" and {file.name for file in folder.files.values()} <= used:
        as_parts = file_names[0] | {"edges": f"{folder.name.rstrip('/*')}/*"}
        offered.insert(min(len(offered), MAX_CHOICES - 1), as_parts)
    return AmbiguousError(
        f"{folder.name} has several files that could hold the {role}: "
        f"{listed(dict.fromkeys(files[role] for files in file_names))}.",
        _HINT,
    ).offering(Candidate({}, files) for files in offered)


def _ungroup(candidates: list[Input], *, only_mixed: bool = False) -> list[Input]:
    """Replace each small group of parts by its files, or only the groups with unlike tables."""
    ungrouped = []
    for source in candidates:
        is_small_group = isinstance(source.source, Folder) and len(source.files) <= _FEW_PARTS
        if is_small_group and (not only_mixed or _is_mixed(source)):
            ungrouped += _separate_parts(source)
        else:
            ungrouped.append(source)
    return ungrouped


def _separate_parts(group: Input) -> list[Input]:
    return [group.cached(Input, file) for file in group.files]


def _is_mixed(group: Input) -> bool:
    """Return whether only some parts look like labels, as with data1.txt and data2.txt."""

    def looks_like_labels(part: Input) -> bool:
        if (
            not part.is_table_file
            or len((table := open_table(part, "labels", ReadOptions())).columns) < 2
        ):
            return True
        return table[0].is_distinct(0.99) and not table[1].is_distinct(0.25)

    return len({bool(attempt(looks_like_labels, part)) for part in _separate_parts(group)}) > 1


def _labelled_graphs(candidates: list[Input], options: ReadOptions) -> list[Input]:
    """Return the files that hold both edges and labels. Graph formats outrank tables."""

    def has_labels(source: Input) -> bool:
        if has_node_sheet(source):
            return True
        edges = open_edges(source, options)
        if isinstance(edges, Edges):
            return edges.nodes is not None
        likeliest = possible_endpoints(edges, options, None)[:1]
        return any(endpoint_label_columns(edges, endpoints, options) for endpoints in likeliest)

    if len(candidates) == 1 and not candidates[0].is_table_file:
        return []
    graphs = [source for source in candidates if attempt(has_labels, source)]
    return [source for source in graphs if not source.is_table_file] or graphs


def _node_ids(labels: Input, options: ReadOptions) -> NodeIds:
    return possible_ids(open_labels(labels, options), options)


def _has_id_column(labels: Input, options: ReadOptions) -> bool:
    return _node_ids(labels, options).candidates != [None]


def _distinct_id_columns(nodes: NodeIds) -> list[int | None]:
    return [
        column for column in nodes.candidates if column is None or nodes.table[column].is_distinct()
    ]


def _find_pairs(
    edges: list[Input], labels: list[Input], options: ReadOptions
) -> tuple[list[_Pair], list[_Failure]]:
    """Try each edge file with each label file."""
    pairs, failures = [], []
    siblings = [source.name for source in (*edges, *labels)]
    for label_file in labels:
        nodes = attempt(_node_ids, label_file, options) if len(labels) > 1 else None
        if nodes is not None and attempt(_distinct_id_columns, nodes) == []:
            continue
        for edge_file in (source for source in edges if source is not label_file):
            try:
                if pair := _try_pair(edge_file, label_file, options, siblings):
                    pairs.append(pair)
            except (InputError, UsageError) as error:
                raise_if_locked(error)
                failures.append(_Failure(edge_file, label_file, error))
    return pairs, failures


def _try_pair(
    edge_file: Input, label_file: Input, options: ReadOptions, siblings: list[str]
) -> _Pair | None:
    labels = open_labels(label_file, options, edge_file)
    nodes = possible_ids(labels, options)
    if not (id_columns := _distinct_id_columns(nodes)):
        return None
    edges = open_edges(edge_file, options, nodes, label_file)
    matched = {
        column: count_matched_endpoints(edges, nodes, column, options, siblings)
        for column in id_columns
    }
    id_column = max(matched, key=matched.__getitem__)
    if not matched[id_column]:
        return None
    label_name = _label_name(labels, id_column, options)
    file_name = label_file.name.lower().rpartition("/")[2] if label_file.is_file else ""
    is_named = _LABEL_FILE.search(file_name) and not _OTHER_LABELS.search(file_name)
    lacks_standard_names = (names.key(label_name) not in names.LABELS, not is_named)
    return _Pair(
        edge_file, label_file, matched[id_column], label_name is None, lacks_standard_names
    )


def _label_name(
    labels: InputTable | Nodes, id_column: int | None, options: ReadOptions
) -> str | None:
    """Return the name of the label column, or None if no column stands out."""
    if isinstance(labels, Nodes):
        is_vector = np.ndim(labels.table[labels.spec.label].values[:1]) == 1
        return "label" if is_vector else "rows"
    label = attempt(label_column, labels, id_column, options)
    return None if label is None else labels.columns[label]


def _best_pairs(pairs: list[_Pair]) -> list[_Pair]:
    """Keep every edge file that fits best, each with its likeliest label files."""

    def fit(pair: _Pair) -> tuple[int, bool]:
        return pair.matched_endpoints, not pair.lacks_label_column

    best_fit = max(map(fit, pairs), default=None)
    pairs = [pair for pair in pairs if fit(pair) == best_fit]
    return [
        pair
        for pair in pairs
        if pair.lacks_standard_names
        == min(other.lacks_standard_names for other in pairs if other.edges is pair.edges)
    ]


def _refuse_unreadable_edges(
    failures: list[_Failure], choices: list[Choice], labels: list[Input], options: ReadOptions
) -> None:
    """Raise the error of a file that may be the true edges, so that no other wins by default."""
    chosen = [source for choice in choices for source in choice.values()]
    chosen_labels = [choice["labels"] for choice in choices if "labels" in choice] or labels
    for failure in failures:
        error = failure.error
        if failure.edges in chosen or failure.labels not in chosen_labels:
            continue
        if isinstance(error, AmbiguousError):
            files = {"edges": failure.edges, "labels": failure.labels}
            file_names = {role: source.name for role, source in files.items() if source.is_file}
            raise error.offering(
                Candidate(candidate.options, file_names) for candidate in error.candidates
            )
        if attempt(_starts_with_node_pairs, failure.edges, failure.labels, options):
            raise InputError(error.message, f"{error.hint}; if it is not the edges, {_HINT}")


def _starts_with_node_pairs(source: Input, labels: Input, options: ReadOptions) -> bool:
    """Return whether most of a text file's first lines begin with two node ids."""
    if not isinstance(source.source, File) or not source.is_table_file:
        return False
    nodes = _node_ids(labels, options)
    if nodes.likeliest not in _distinct_id_columns(nodes):
        return False
    lines = source.source.first_bytes(_RAW_SAMPLE_BYTES).decode(errors="replace").splitlines()
    cells = [cell for line in lines for cell in [*re.split(r"[\s,;|]+", line), ""][:2]]
    is_known = np.isin(id_keys(arrays.text_array(cells)), nodes.id_set(nodes.likeliest, "leading"))
    return len(set(cells)) > 4 and is_known.reshape(-1, 2).all(axis=1).mean() > 0.5
