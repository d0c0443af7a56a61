"""Which files of a folder, an archive or a database play which role.

Standard file names come first, and then the files' contents.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import PurePosixPath

from graphaudit.errors import AmbiguousError, InputError, UsageError
from graphaudit.infer.edge_columns import named_endpoints
from graphaudit.infer.headers import open_table
from graphaudit.infer.inputs import attempt
from graphaudit.infer.label_candidates import ask_for_label, has_only_references, no_such_label
from graphaudit.infer.located import Inputs, Located
from graphaudit.infer.node_types import path_stem, singular
from graphaudit.infer.relations import Relations
from graphaudit.infer.schema_tables import name_of_table
from graphaudit.infer.unreadable import raise_if_locked, recording_failures, unreadable_caveats
from graphaudit.model import names
from graphaudit.options import ReadOptions
from graphaudit.readers import parts
from graphaudit.readers.files import Folder
from graphaudit.readers.inputs import Input

Endings = tuple[str, str]  # patterns for the names of a layout's edge file and label file

_EDGE_LIST_COLUMNS = 4  # the endpoints, a weight and a time

# File names that state a role, best first. They include KONECT's and Geom-GCN's.
_STEMS = {
    "edges": ("edges", "edgelist", "edge_index", "out1_graph_edges", "out"),
    "labels": (
        *("labels", "nodes", "targets", "target", "out1_node_feature_label", "ent"),
        *("node_labels", "class_map", "label_map"),
    ),
    "features": ("features",),
}


def search(located: Located) -> Iterator[Located]:
    """Yield the source, each subfolder that wraps the data, and then the files with their roles."""
    yield located
    while inner := _inner_folder(located.graph_files):
        located = replace(located, folder=inner, parent=located)
        yield located
    if located.folder is not None:
        yield assign_roles(located)


def _inner_folder(folder: Folder) -> Folder | None:
    """Return the subfolder "raw" or the only subfolder, unless it is one table."""
    children = {name: Input(child) for name, child in folder.children().items()}
    inner = children.get("raw") or (_first(children) if len(children) == 1 else None)
    if inner is None or _named(children, "edges") or any("=" in name for name in children):
        return None
    return inner.source if isinstance(inner.source, Folder) else None


def has_edge_file(located: Located, pattern: str) -> bool:
    """Return whether the edges will be sought among the tables whose paths match a pattern.

    They are not if a subfolder wraps the data, or if a table has a standard name for edges.
    """
    folder = located.graph_files
    if not any(re.search(pattern, path) for path in folder.files) or _inner_folder(folder):
        return False
    tables = _tables(folder)
    return bool(_ending_in(tables, pattern)) and not _named(tables, "edges")


def has_standard_labels(located: Located) -> bool:
    """Return whether a folder has a table with a standard name for labels, such as labels.csv."""
    return bool(_named(_tables(located.graph_files), "labels"))


def _tables(folder: Folder) -> Inputs:
    """Return a folder's data by path, with the parts of each table grouped."""
    children = {name: Input(child) for name, child in folder.children().items()}
    tables = {
        path: Input(file_or_folder) for path, file_or_folder in parts.group_parts(folder).items()
    }
    if not tables:
        raise InputError(f"{folder.name} holds no data files.", "check the path")
    # A subfolder with a standard name is one table, whatever its parts are called.
    for role in _STEMS:
        for name, child in _named(children, role).items():
            if isinstance(child.source, Folder):
                tables = {
                    path: table for path, table in tables.items() if path.split("/")[0] != name
                }
                tables[name] = child
    return tables


def assign_roles(located: Located, endings: Endings | None = None) -> Located:
    """Find the edges, the labels and the features among a folder's files."""
    tables = _tables(located.graph_files)
    features = _named(tables, "features")
    tables = {path: table for path, table in tables.items() if path not in features} or tables
    try:
        with recording_failures() as failed:
            chosen, relations = _pair_or_relations(located, tables, endings)
    except InputError as error:
        raise _missing_label(located, tables) or error from None
    is_doubtful = "labels" in chosen and attempt(_is_doubtful, chosen["labels"], relations)
    if (
        is_doubtful
        and not located.options.label_col
        and (question := _missing_label(located, tables))
    ):
        raise question
    if len(features) == 1 and len(tables) > 1:
        chosen["features"] = _first(features)
    assigned = located.with_roles(chosen, relations)
    used = set(assigned.all_inputs)
    unused = {path: table for path, table in tables.items() if table not in used}
    source = located.files.source
    if unused and source.wants_splits and not source.card and "labels" in assigned.inputs:
        from graphaudit.infer.foreign_keys import find_references

        labels = assigned.inputs["labels"]
        references = attempt(find_references, tables, unused.values(), labels, located.options)
        referring = {reference.table.input for reference in references or ()}
        covered = (
            path
            for path, table in unused.items()
            if table in referring or _has_only_ids(table, relations)
        )
        assigned = replace(assigned, references=references or (), covered_tables=tuple(covered))
    for table in unused.values():
        table.release()
    caveats = assigned.caveats + unreadable_caveats(unused, failed)
    return replace(assigned, caveats=caveats, unused_inputs=tuple(unused.values()))


def _has_only_ids(source: Input, relations: Relations | None) -> bool:
    """Return whether a table is a bare list of the nodes that a relation leads to."""
    if relations is None or not source.is_table_file:
        return False
    node_type = singular(name_of_table(source))
    ends = (edges.keys.get(end) for edges in relations.by_name.values() for end in ("from", "to"))
    if node_type == relations.node_type or node_type not in ends:
        return False
    table = attempt(open_table, source, "labels", ReadOptions())
    return table is not None and len(table.columns) == 1


def _is_doubtful(labels: Input, relations: Relations | None) -> bool:
    """Return whether a table may have been taken for the labels only because its ids fit."""
    if not labels.is_table_file:
        return False
    table = open_table(labels, "labels", ReadOptions())
    is_guess_in_schema = relations is not None and not table.matching(names.LABELS)
    return is_guess_in_schema or has_only_references(table)


def _missing_label(located: Located, tables: Inputs) -> InputError | None:
    """Return an error that suggests label columns, if a schema lacks only the choice of one."""
    if "labels" in located.inputs or _named(tables, "labels"):
        return None
    opened = [
        attempt(open_table, source, "labels", ReadOptions())
        for source in tables.values()
        if source.is_table_file
    ]
    name, label_col = located.graph_files.name, located.options.label_col
    if not label_col:
        return ask_for_label(name, filter(None, opened))
    with_header = [table for table in opened if table and table.has_header]
    are_all_known = len(with_header) == len(tables) > 1
    return no_such_label(name, with_header, label_col) if are_all_known else None


def _pair_or_relations(
    located: Located, tables: Inputs, endings: Endings | None
) -> tuple[Inputs, Relations | None]:
    """Choose relations among the tables if they hold more than one pair of files would."""
    folder, given, options = located.graph_files, located.inputs, located.options
    # For these jobs, further relations are sought even if two files are clearly the graph.
    all_relations = located.files.source.reach != "one" or options.relation is not None
    pair = cache(partial(_find_pair, located, tables, endings))
    names_one_table = options.source_col or options.target_col or options.via or options.type_col
    is_named = _named(tables, "edges") and ("labels" in given or _named(tables, "labels"))
    is_only_a_pair = len(tables) + ("labels" in given) <= 2
    if (
        names_one_table
        or "*" in folder.name
        or (is_named and (is_only_a_pair or not all_relations))
    ):
        return pair(), None
    from graphaudit.infer import foreign_keys, label_tables, schema_tables

    labels = given.get("labels") or label_tables.find_label_table(tables, options)
    if labels is None and (paired := attempt(pair)) and paired.get("labels") in tables.values():
        labels = paired["labels"]
    if labels is None:
        return pair(), None
    try:
        relations = foreign_keys.find_relations(tables, labels, options)
    except schema_tables.KeysError:
        raise
    except (InputError, UsageError) as error:
        raise_if_locked(error)
        is_damage = isinstance(error, InputError) and not isinstance(error, AmbiguousError)
        if is_damage and not is_only_a_pair and not attempt(_has_clear_edges, attempt(pair)):
            raise  # a table that refers to the labelled nodes cannot be read
        relations = None
    if relations is None:
        # Beside unrelated tables, --relation may still name a column of the label table.
        if options.relation and "labels" not in given and attempt(pair) is None:
            return {"edges": labels}, None
        return pair(), None
    if options.relation not in relations.by_name and _headerless_edges(tables, options):
        return pair(), None
    count = len(relations.by_name)
    edge_files = [
        relation for relation in relations.by_name.values() if relation.input is not labels
    ]
    if relations.is_declared:
        is_chosen = options.relation in relations.by_name or (all_relations and count > 1)
        if relations.is_plain_graph and not is_chosen:
            return {"edges": edge_files[0].input, "labels": labels}, None
        return {"labels": labels}, relations
    if options.exact_ids and count == len(edge_files) == 1:
        return pair(), None
    is_one_type = all(relation.keys["from"] == relation.keys["to"] for relation in edge_files)
    if not edge_files:  # there are only columns of the label table, which yield to a file of edges
        if paired := attempt(pair):
            return paired, None
    elif is_one_type and not (all_relations and count > 1):
        try:
            return pair(), None
        except AmbiguousError:
            if len(edge_files) > 1:
                raise
    return {"labels": labels}, relations


def _has_clear_edges(paired: Inputs | None) -> bool:
    """Return whether a pair of files has edges whose format, width or names show the endpoints."""
    if paired is None or not paired["edges"].is_table_file:
        return paired is not None
    table = open_table(paired["edges"], "edges", ReadOptions())
    is_narrow = len(table.columns) <= _EDGE_LIST_COLUMNS
    return is_narrow or named_endpoints(table, ReadOptions()) is not None


def _find_pair(located: Located, tables: Inputs, endings: Endings | None) -> Inputs:
    """Find the edge file and the label file by their names, or else by their contents."""
    folder, given, options = located.graph_files, located.inputs, located.options
    edges = _headerless_edges(tables, options) or _named(tables, "edges")
    labels = {} if "labels" in given else _named(tables, "labels")
    is_only_parts = "*" in folder.name or PurePosixPath(folder.name).name in _STEMS["edges"]
    if is_only_parts and "labels" in given and not _named(tables, "labels"):
        return {"edges": Input(parts.all_parts(folder))}
    if endings and not edges and (edges := _ending_in(tables, endings[0])):
        labels = labels or _ending_in(tables, endings[1])
        if not labels and len(edges) == 1:
            return {"edges": _first(edges)}
    if len(edges) == 1 and "labels" in given:
        return {"edges": _first(edges)}
    if len(edges) == len(labels) == 1:
        return {"edges": _first(edges), "labels": _first(labels)}
    from graphaudit.infer.pairing import pair_files

    return pair_files(folder, edges or tables, labels or tables, given, options)


def _headerless_edges(tables: Inputs, options: ReadOptions) -> Inputs:
    """Return the file that `--relation` names, if it has no column names to show its relations."""
    named = {
        path: attempt(open_table, source, "edges", ReadOptions())
        for path, source in tables.items()
        if path_stem(path) == options.relation and source.is_table_file
    }
    return {path: tables[path] for path, table in named.items() if table and not table.has_header}


def _first(inputs: Inputs) -> Input:
    return next(iter(inputs.values()))


def _ending_in(tables: Inputs, pattern: str) -> Inputs:
    return {path: table for path, table in tables.items() if re.search(pattern, path)}


def _named(tables: Inputs, role: str) -> Inputs:
    """Return the tables with the best of the role's names, or else with a name and a counter."""
    stems = {path: path.lower().split(".")[0] for path in tables if "/" not in path}
    for counter in ("", r"[-_]*[\d*]+"):
        for name in _STEMS[role]:
            if paths := [
                path for path, stem in stems.items() if re.fullmatch(name + counter, stem)
            ]:
                return {path: tables[path] for path in paths}
    return {}
