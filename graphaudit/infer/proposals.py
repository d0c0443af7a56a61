"""The readings of an edge table beside a node table, scored against each other.

Options and telling names settle a role outright. What they leave open is proposed, and scored by
how many of the edges' sampled ends are the node table's ids.
"""

import re
import shlex
from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from graphaudit.errors import AmbiguousError, listed
from graphaudit.infer import evidence, kinds
from graphaudit.infer.edge_columns import Ends, possible_ends, stated_ends
from graphaudit.infer.node_columns import ROW_ORDER, IdChoices
from graphaudit.kernels.types import Array
from graphaudit.model import names
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions

_MOST_CHOICES = 10
_AS_GOOD, _FAIR = 0.9, 0.4  # of the best score
_ID_TITLE = re.compile(r"(?i:[\W_]id|^name)$|[a-z]I[dD]$")


class Proposal(Struct, frozen=True):
    ends: Ends
    id: int | None  # None: the labels go by row
    known: int = 0  # distinct sampled ends that are node ids


class NodeSide(Struct, frozen=True):
    table: Table
    ids: IdChoices

    def keys(self, at: int | None, rows: int | None) -> Array:
        """The sorted ids of the first rows, or of all."""
        if at is None:  # counting from 0 or from 1; `rows` may be an estimate
            return np.arange(int(1.1 * self.table.rows) + 2)
        return evidence.id_set(evidence.read_keys(self.table, [at], rows)[0])


def propose(
    edges: Table, ends: Ends | None, nodes: NodeSide, options: ReadOptions
) -> list[Proposal]:
    """The readings that fit best. `ends` is given where the format fixes them."""
    ends, ids = ends or stated_ends(edges, options), nodes.ids.columns

    def scored(at: int | None, rows: int | None = None) -> list[Proposal]:
        keys = nodes.keys(at, rows)
        return [
            Proposal(pair, at, sum(evidence.fit(edges, end, keys).known for end in pair))
            for pair in ([ends] if ends else possible_ends(edges, options, keys))
        ]

    if ends and (len(ids) == 1 or (nodes.ids.usual and _is_settled(edges, ends, nodes))):
        return [Proposal(ends, ids[0])]
    each = [scored(at) for at in ids]
    scores = [max(proposal.known for proposal in proposals) for proposals in each]
    if nodes.ids.usual and scores[0] >= _FAIR * max(scores):
        return each[0]
    titles = ["" if at is None else nodes.table.columns[at] for at in ids]
    # An index that counts the rows always fits, and best of all where the hubs come first.
    is_by_index = names.is_index(titles[scores.index(max(scores))])
    least = (_FAIR if is_by_index else _AS_GOOD) * max(scores)
    good = [at for at, score in enumerate(scores) if score >= least]
    titled = [at for at in good if not names.is_index(titles[at])]
    is_plain = len(titled) == 1 and _ID_TITLE.search(titles[titled[0]])
    best = [each[at] for at in (titled if is_plain else good)]
    return [proposal for proposals in _unlike(best, nodes.table) for proposal in proposals]


def _is_settled(edges: Table, ends: Ends, nodes: NodeSide) -> bool:
    """Whether a sample shows that the usual id column fits, which saves reading it twice."""
    keys = nodes.keys(nodes.ids.columns[0], evidence.SAMPLE)
    expected = min(len(keys) / max(nodes.table.rows, 1), 1)
    return max(evidence.fit(edges, end, keys).share for end in ends) > expected / 2


def _unlike(each: list[list[Proposal]], table: Table) -> list[list[Proposal]]:
    """One of each set of id columns that hold the same ids."""
    found: dict[bytes, list[Proposal]] = {}
    for proposals in each:
        at = proposals[0].id
        same = b"" if at is None else evidence.read_keys(table, [at])[0].tobytes()
        found.setdefault(same, proposals)
    return list(found.values())


def as_option(table: Table, at: int | None) -> str:
    """A column as an option names it; None is the order of the rows."""
    if at is None:
        return ROW_ORDER
    title = table.columns[at]
    return title if title and table.columns.count(title) == 1 else str(at + 1)


def end_options(table: Table, ends: Ends) -> dict[str, str]:
    return {"source_col": as_option(table, ends[0]), "target_col": as_option(table, ends[1])}


def arguments(files: Mapping[str, str], options: ReadOptions, **more: object) -> str:
    """What follows the command's name on a command line."""
    words = [files["edges"]] if "edges" in files else []
    others = {role: name for role, name in files.items() if role != "edges"}
    for key, value in {**others, **options.given(), **more}.items():
        flag = f"--{key.replace('_', '-')}"
        if isinstance(value, bool):
            words.append("--undirected" if key == "directed" and not value else flag)
        else:
            for one in value if isinstance(value, tuple) else [value]:
                words += [flag, str(one)]
    return shlex.join(words)


def the_only(
    proposals: list[Proposal],
    edges: Table,
    nodes: Table | None,
    files: Mapping[str, str],
    options: ReadOptions,
) -> Proposal:
    if len(proposals) == 1:
        return proposals[0]
    ends = dict.fromkeys(end for proposal in proposals for end in proposal.ends)
    ids = dict.fromkeys(proposal.id for proposal in proposals)
    choices = []
    for proposal in proposals[:_MOST_CHOICES]:
        chosen = end_options(edges, proposal.ends) if len(ends) > 2 else {}
        if len(ids) > 1 and nodes is not None:
            chosen["id_col"] = as_option(nodes, proposal.id)
        choices.append(arguments(files, options, **chosen))
    if len(ends) > 2 or nodes is None:
        message = f"{edges.name} has several columns that could be an edge's ends: "
        message += f"{listed([edges.columns[at] for at in sorted(ends)], 20)}."
        raise AmbiguousError(message, "name them with --source-col and --target-col", choices)
    titles = listed([ROW_ORDER if at is None else nodes.columns[at] for at in ids], 20)
    raise AmbiguousError(
        f"{nodes.name} has several columns that could be the node id: {titles}.",
        "name the column with --id-col, or give --id-col none if row i is node i",
        choices,
    )


def by_titles(proposals: list[Proposal], table: Table, kind: str) -> list[Proposal]:
    """Where the values cannot tell, user_id and device_id are the ends, and a date is not."""

    def is_titled(proposal: Proposal) -> bool:
        titles = [table.columns[end] for end in proposal.ends]
        return all(map(kinds.is_id_title, titles)) and kind in map(kinds.of_title, titles)

    return list(filter(is_titled, proposals)) or proposals
