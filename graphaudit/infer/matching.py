"""Matching an edge table with a node table: which columns hold the same ids, and the first id.

Explicit options come first, then standard column names. Each combination of columns that remains
is scored by how many of the edges' sampled endpoints are ids of the node table. The same scores
show which two files of a folder belong together.
"""

import re
from collections.abc import Collection

import numpy as np
from msgspec import Struct

from graphaudit.errors import AmbiguousError, Candidate, InputError, listed, quoted
from graphaudit.infer import node_types
from graphaudit.infer.edge_columns import (
    Edges,
    Endpoints,
    endpoint_options,
    named_endpoints,
    possible_endpoints,
)
from graphaudit.infer.node_columns import ROW_ORDER, Extent, NodeIds
from graphaudit.infer.profiles import KEY_SAMPLE_ROWS, InputTable, Overlap, TableProfile, read_keys
from graphaudit.model import names
from graphaudit.model.dataset import EdgeTable, NodeTable
from graphaudit.model.ids import id_keys
from graphaudit.options import ReadOptions

# Shares of the best score. An id column is as good as the best from the first, and is still
# plausible from the second. Both are judgements.
_AS_GOOD, _PLAUSIBLE = 0.9, 0.4
_ID_NAME = re.compile(r"(?i:[\W_]id|^name)$|[a-z]I[dD]$")
_MIN_SUGGESTED_IDS = 10  # fewer values, such as some cities, may be in both tables by accident
_MIN_EDGE_LABEL_ROWS = 10  # in a smaller graph, it is no surprise to find as many nodes as edges


class Match(Struct, frozen=True):
    """One way to join the edges to the nodes."""

    endpoints: Endpoints
    id_column: int | None = None  # None: the labels go by row
    overlaps: tuple[Overlap, ...] = ()  # of each endpoint column with the node ids, if compared

    @property
    def score(self) -> int:
        """The number of distinct sampled endpoints that are node ids."""
        return sum(overlap.known for overlap in self.overlaps)


def _scored_matches(
    edges: TableProfile,
    endpoints: Endpoints | None,
    nodes: NodeIds,
    id_column: int | None,
    extent: Extent,
    options: ReadOptions,
) -> list[Match]:
    """Compare one id column with the given endpoints, or else with each possible pair."""
    ids = nodes.id_set(id_column, extent)
    pairs = [endpoints] if endpoints else possible_endpoints(edges, options, ids)
    return [
        Match(pair, id_column, tuple(edges[column].overlap(ids) for column in pair))
        for pair in pairs
    ]


def count_matched_endpoints(
    edges: InputTable | Edges,
    nodes: NodeIds,
    id_column: int | None,
    options: ReadOptions,
    siblings: Collection[str],
) -> int:
    """Return how many endpoints hold node ids, from 0 to 2, in the best pair of columns.

    `siblings` has the names of the folder's tables, which show what types of entity there are.
    """
    table, endpoints = table_and_endpoints(edges)
    other_types = node_types.other_type_columns(table, nodes.table, id_column, options, siblings)
    if other_types and not node_types.has_column_for(table, nodes.table, id_column):
        return 0
    matches = _scored_matches(table, endpoints, nodes, id_column, "leading", options)
    counts = (
        min(_matched_endpoints(match, table, nodes), len(set(match.endpoints) - set(other_types)))
        for match in matches
    )
    return max(counts, default=0)


def table_and_endpoints(edges: InputTable | Edges) -> tuple[InputTable, Endpoints | None]:
    """Return an edge table, and its endpoints if its format fixes them."""
    return (edges.table, edges.endpoints) if isinstance(edges, Edges) else (edges, None)


def _matched_endpoints(match: Match, edges: TableProfile, nodes: NodeIds) -> int:
    """Return how many of a match's two endpoint columns hold node ids other than by accident."""
    endpoints = [edges[column] for column in match.endpoints]
    if any(column.has_fractions for column in endpoints):
        return 0
    weaker, stronger = sorted(match.overlaps, key=lambda overlap: overlap.known)
    if match.id_column is None:  # labels by row leave no node out, and do not go far past the last
        last_node = max(column.keys.max(initial=0) for column in endpoints)
        is_fully_sampled = edges.table.rows < KEY_SAMPLE_ROWS // 4
        has_spare_labels = is_fully_sampled and last_node + 2 < 0.6 * nodes.table.table.rows
        if min(weaker.share, stronger.share) < 1 or has_spare_labels:
            return 0
    # A label file has a column of distinct ids, beside classes that may be ids by accident.
    is_label_file = weaker.distinct <= stronger.distinct / 2 and any(
        column.is_distinct() for column in endpoints
    )
    if stronger.known and not is_label_file:
        return 2 if weaker.known else 1
    return 1 if weaker.known and weaker.share >= stronger.share / 2 else 0


def best_matches(
    edges: TableProfile, endpoints: Endpoints | None, nodes: NodeIds, options: ReadOptions
) -> list[Match]:
    """Return the matches that the values support. `endpoints` is given if the format fixes them."""
    endpoints, candidates = endpoints or named_endpoints(edges, options), nodes.candidates
    if endpoints and (len(candidates) == 1 or _sample_confirms(edges, endpoints, nodes)):
        return [Match(endpoints, nodes.likeliest)]
    matches = {
        column: _scored_matches(edges, endpoints, nodes, column, "all", options)
        for column in candidates
    }
    scores = {column: max(match.score for match in matches[column]) for column in candidates}
    return [match for column in _best_id_columns(nodes, scores) for match in matches[column]]


def _sample_confirms(edges: TableProfile, endpoints: Endpoints, nodes: NodeIds) -> bool:
    """Return whether a sample supports the favourite id column, which saves reading all of it."""
    if not nodes.has_favourite:
        return False
    ids = nodes.id_set(nodes.likeliest, "sample")
    expected_share = min(len(ids) / max(nodes.table.table.rows, 1), 1)
    return max(edges[column].overlap(ids).share for column in endpoints) > expected_share / 2


def _best_id_columns(nodes: NodeIds, scores: dict[int | None, int]) -> list[int | None]:
    """Return the id columns that score about as well as the best, without copies of each other."""
    best = max(scores, key=scores.__getitem__)
    if nodes.has_favourite and scores[nodes.likeliest] >= _PLAUSIBLE * scores[best]:
        return [nodes.likeliest]
    name = {column: "" if column is None else nodes.table.columns[column] for column in scores}
    # An index that counts the rows always matches, and best of all where the hubs come first.
    threshold = (_PLAUSIBLE if names.is_index(name[best]) else _AS_GOOD) * scores[best]
    good = [column for column, score in scores.items() if score >= threshold]
    named = [column for column in good if not names.is_index(name[column])]
    if len(named) == 1 and _ID_NAME.search(name[named[0]]):
        return named
    if len(good) == 1:
        return good
    by_content: dict[bytes, int | None] = {}
    for column in good:
        content = b"" if column is None else read_keys(nodes.table.table, [column])[0].tobytes()
        by_content.setdefault(content, column)
    return list(by_content.values())


def prefer_id_names(matches: list[Match], edges: TableProfile, node_type: str) -> list[Match]:
    """Keep the matches whose endpoints are named like user_id and device_id, if there are any."""

    def has_id_names(match: Match) -> bool:
        column_names = [edges.columns[column] for column in match.endpoints]
        types = map(node_types.type_in_name, column_names)
        return all(map(node_types.is_id_name, column_names)) and node_type in types

    return list(filter(has_id_names, matches)) or matches


def without_other_types(
    matches: list[Match], edges: TableProfile, nodes: NodeIds, options: ReadOptions
) -> list[Match]:
    """Drop the matches that would take another type's ids for node ids. Refuse if none is left."""
    other_types = {
        column: node_types.other_type_columns(edges, nodes.table, column, options)
        for column in {match.id_column for match in matches}
    }

    def has_labelled_endpoint(match: Match) -> bool:
        others = other_types[match.id_column]
        if not others:
            return True
        if node_types.own_key(edges) in set(others).intersection(match.endpoints):
            return False  # no two rows share it, so it links nothing
        rest = [column for column in match.endpoints if column not in others]
        has_column = node_types.has_column_for(edges, nodes.table, match.id_column, rest)
        return len(rest) == 2 or has_column

    if kept := list(filter(has_labelled_endpoint, matches)):
        return kept
    id_column = matches[0].id_column
    types = dict.fromkeys(other_types[id_column].values())
    raise InputError(
        f"{edges.name} has ids of {listed(types)}, but {nodes.table.name} lists another type, "
        f"{quoted(node_types.type_of_rows(nodes.table.table, id_column))}.",
        "give edges that refer to the labelled nodes, or the whole folder or database with "
        "--label-col; if these are the same ids, give --exact-ids",
    )


def _is_supported(match: Match, nodes: NodeIds | None) -> bool:
    """Return whether enough endpoints are node ids for the match to be worth suggesting."""
    if nodes is None or not match.overlaps:
        return True
    return match.score >= min(_MIN_SUGGESTED_IDS, nodes.table.table.rows / 2)


def _worth_suggesting(
    matches: list[Match], edges: TableProfile, nodes: NodeIds | None
) -> list[Match]:
    """Without column names, only the first two columns and the best-scoring pairs have evidence."""
    best = 0 if edges.has_header else max(match.score for match in matches)
    return [
        match
        for match in matches
        if _is_supported(match, nodes)
        and match.score >= best * (_PLAUSIBLE if match.endpoints == (0, 1) else _AS_GOOD)
    ]


def only_match(matches: list[Match], edges: TableProfile, nodes: NodeIds | None) -> Match:
    """Return the one match, or raise an error that offers a command for each of several."""
    if len(matches) == 1:
        return matches[0]
    endpoints = sorted({column for match in matches for column in match.endpoints})
    id_columns = dict.fromkeys(match.id_column for match in matches)
    candidates = []
    for match in _worth_suggesting(matches, edges, nodes):
        chosen = endpoint_options(edges, match.endpoints) if len(endpoints) > 2 else {}
        if len(id_columns) > 1 and nodes is not None:
            chosen["id_col"] = nodes.option_value(match.id_column)
        candidates.append(Candidate(chosen))
    if len(endpoints) > 2 or nodes is None:
        raise (
            AmbiguousError(
                f"{edges.name} has several columns that could be an edge's endpoints: "
                f"{listed([edges.columns[column] for column in endpoints], 20)}.",
                "name them with --source-col and --target-col",
            )
            .about(edges.name)
            .offering(candidates)
        )
    table = nodes.table
    id_names = [ROW_ORDER if column is None else table.columns[column] for column in id_columns]
    raise (
        AmbiguousError(
            f"{table.name} has several columns that could be the node id: {listed(id_names, 20)}.",
            "name the column with --id-col, or give --id-col none if row i is node i",
        )
        .about(table.name)
        .offering(candidates)
    )


def first_id(
    edges: EdgeTable,
    labels: NodeTable,
    options: ReadOptions,
    *,
    may_ask: bool,
    usually_one: bool,
) -> int:
    """Return the id of the first label row, 0 or 1, where the labels go by row.

    `may_ask` is False where counting from 0 is the convention, as it is for arrays in Python.
    `usually_one` is True for the layouts that count from 1.
    """
    if options.first_id is not None:
        return options.first_id
    if edges.table.is_on_spark or (id_range := _positive_id_range(edges, options)) is None:
        return 0
    (least, greatest), rows = id_range, labels.exact_rows
    if greatest == rows or (usually_one and greatest < rows):
        return 1
    if greatest > rows or not may_ask or options.exact_ids:
        return 0
    raise AmbiguousError(
        f"{edges.name} names the nodes {least} to {greatest}, and {labels.name} has {rows:,} rows, "
        "so its first row may be node 0 or node 1.",
        "say which with --first-id 0 or --first-id 1",
    ).offering(Candidate({"first_id": first}) for first in (0, 1))


def _positive_id_range(edges: EdgeTable, options: ReadOptions) -> tuple[int, int] | None:
    """Return the least and the greatest id, or None as soon as one is below 1."""
    endpoints = [edges.source] if options.via else [edges.source, edges.target]
    batches = edges.table.batches(endpoints) if edges.declared is None else [edges.declared]
    least, greatest = int(np.iinfo(np.int64).max), 0
    for keys in map(id_keys, batches):
        least, greatest = int(keys.min(initial=least)), int(keys.max(initial=greatest))
        if least < 1:
            return None
    return (least, greatest) if greatest else None


def refuse_edge_labels(edges: EdgeTable, labels: NodeTable) -> None:
    """Refuse labels by row if there is one for each edge, and there are far fewer nodes."""
    rows = labels.exact_rows
    if rows < _MIN_EDGE_LABEL_ROWS or not rows / 2 < edges.table.rows < 2 * rows:
        return
    endpoints = read_keys(edges.table, [edges.source, edges.target])
    if len(endpoints[0]) == rows and 0 <= (greatest := int(np.max(endpoints))) < 0.75 * rows:
        raise InputError(
            f"{labels.name} has a row for each of the {rows:,} edges of {edges.name}, which names "
            f"no node past {greatest:,}.",
            "give the labels of the nodes; if these are, give --exact-ids",
        )
