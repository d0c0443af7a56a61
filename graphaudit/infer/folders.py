"""Which files of a folder, an archive or a database play which role.

A known layout comes first, then standard file names, and then the files' contents.
"""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import PurePosixPath

from msgspec import Struct, structs

from graphaudit.errors import AmbiguousError, InputError
from graphaudit.infer import layouts
from graphaudit.infer.headers import open_table
from graphaudit.infer.relations import Relations
from graphaudit.model import names
from graphaudit.model.card import Layout
from graphaudit.options import ReadOptions
from graphaudit.readers import databases, parts
from graphaudit.readers.connections import DatabaseInUse
from graphaudit.readers.files import File, Folder
from graphaudit.readers.formats import sheets
from graphaudit.readers.inputs import Input, holds_table
from graphaudit.readers.layouts import ogb

Inputs = dict[str, Input]  # by role, or by path in the folder

# File names that state a role, best first. They include KONECT's and Geom-GCN's.
_STEMS = {
    "edges": ("edges", "edgelist", "edge_index", "out1_graph_edges", "out"),
    "labels": (
        *("labels", "nodes", "targets", "target", "out1_node_feature_label", "ent"),
        *("node_labels", "class_map", "label_map"),
    ),
    "features": ("features",),
}
_DATABASES = (".db", *databases.SUFFIXES)
# Such as splits.csv, split_masks_RL.csv, texas_split_0.6_0.2_0.npz, or a folder of them.
_SPLITS = re.compile(r"(.*[_-])?(splits?|masks)([_-].*|\d*)")
_SPLIT_SUFFIXES = (".npz", ".csv", ".tsv", ".parquet", ".pq", ".arrow", ".feather", ".json", ".pt")


class FileRoles(Struct, frozen=True, eq=False):
    """A dataset's inputs by role. It has either the input "edges" or several relations."""

    inputs: Inputs
    layout: Layout = "auto"
    relations: Relations | None = None
    unused_files: tuple[str, ...] = ()

    @property
    def all_inputs(self) -> list[Input]:
        relations = self.relations.by_name.values() if self.relations else ()
        return [*self.inputs.values(), *(relation.input for relation in relations)]

    @property
    def file_names(self) -> dict[str, str]:
        """The names of the inputs that are files, by role, beginning with the edges."""
        roles = sorted(self.inputs, key=lambda role: role != "edges")
        return {role: self.inputs[role].name for role in roles if self.inputs[role].is_file}

    @property
    def relation_keys(self) -> dict[str, dict[str, str]]:
        """Each relation's file and keys, as a YAML card has them."""
        return {
            name: {
                "edges": relation.input.name if relation.input.is_file else name,
                **relation.keys,
            }
            for name, relation in (self.relations.by_name if self.relations else {}).items()
        }


def assign_roles(
    folder: Folder, given: Mapping[str, Input], options: ReadOptions, *, all_relations: bool
) -> FileRoles:
    """Give each file at most one role. `given` has the inputs that the user named separately.

    With `all_relations`, further relations are sought even if two files are clearly the graph.
    """
    if ogb.is_ogb(folder):
        return FileRoles({"edges": Input(folder), **given}, "ogb")
    folder, copies = _expand_databases(folder)
    taken = _real_paths(list(given.values()))
    files = {path: file for path, file in folder.files.items() if _real_path(file) not in taken}
    splits = split_files(Folder(folder.name, files))
    splits = splits if len(splits) < len(files) else {}
    rest = Folder(folder.name, {path: file for path, file in files.items() if path not in splits})
    roles = _find_graph_files(rest, given, options, all_relations=all_relations)
    inputs = dict(roles.inputs)
    if splits and "splits" not in given:
        name = next(iter(splits.values())).name
        if len(splits) > 1:
            name = f"{folder.name}/{parts.common_glob(list(splits), folder)}"
        inputs["splits"] = Input(Folder(name, splits))
    inputs |= given
    roles = structs.replace(roles, inputs=inputs)
    used = _real_paths(roles.all_inputs)
    unused = [
        path
        for path, file in files.items()
        if _real_path(file) not in used and file.suffix != ".zip"
    ]
    return structs.replace(roles, unused_files=(*unused, *copies))


def unused_tables(folder: Folder, unused_files: Sequence[str]) -> dict[str, File | Folder]:
    """Return the data among a folder's unused files, grouped into tables."""
    files = _expand_databases(folder)[0].files
    unused = {path: files[path] for path in unused_files if path in files}
    return parts.group_parts(Folder(folder.name, unused))


def _expand_databases(folder: Folder) -> tuple[Folder, list[str]]:
    """Replace each database by its tables. Also list those that only copy the other files."""
    files, copies = dict[str, File](), []
    other_stems = {file.stem for file in folder.files.values() if file.suffix not in _DATABASES}
    for path, file in folder.files.items():
        tables = {path: file}
        try:
            tables = databases.list_tables(file).files if file.suffix in _DATABASES else tables
        except DatabaseInUse:
            raise
        except InputError:
            pass  # it may be a stray file, and is refused only if it is chosen
        if path not in tables and {table.stem for table in tables.values()} <= other_stems:
            copies.append(path)
            continue
        files |= {
            f"{path}#{key}" if key != path and key in files else key: table
            for key, table in tables.items()
        }
    return Folder(folder.name, files), copies


def _real_path(file: File) -> str:
    return os.path.realpath(file.name)


def _real_paths(inputs: list[Input]) -> set[str]:
    return {_real_path(file) for source in inputs for file in source.files}


def split_files(folder: Folder) -> dict[str, File]:
    """Return the files whose names say that they hold node splits, or one part of a split each."""
    named = {path: file for path, file in folder.files.items() if _is_named_splits(path, file)}
    lists = {
        path: file for path, file in folder.files.items() if "/" not in path and _is_one_part(file)
    }
    return named or (lists if len(lists) > 1 else {})


def _is_named_splits(path: str, file: File) -> bool:
    top, _, inside = path.lower().partition("/")
    stem = top.split(".")[0]
    if stem in ("split", "splits"):
        return file.suffix in (*_SPLIT_SUFFIXES, ".txt", ".npy", "", *sheets.SUFFIXES)
    # Names such as edge_split.npz and split_labels.csv are about something else.
    if inside or re.search(r"edge|link|label|target|feature|nodes$", stem):
        return False
    return bool(_SPLITS.fullmatch(stem)) and file.suffix in _SPLIT_SUFFIXES


def _is_one_part(file: File) -> bool:
    """Return whether this is a file such as train_mask.npy, or train.txt with one column."""
    if not parts.is_data(file) or names.key(file.stem) not in names.PART_OF_MASK:
        return False
    if not holds_table(file):
        return file.suffix == ".npy"
    with suppress(InputError):
        return len(open_table(Input(file), "edges", ReadOptions(header="none")).columns) == 1
    return False


def _find_graph_files(
    folder: Folder, given: Mapping[str, Input], options: ReadOptions, *, all_relations: bool
) -> FileRoles:
    """Find the edges, the labels and the features, here or in the only subfolder."""
    if known := layouts.recognise_folder(folder):
        layout, files = known
        return FileRoles({role: Input(file) for role, file in files.items()}, layout)
    children = {name: Input(child) for name, child in folder.children().items()}
    inner = children.get("raw") or (_first(children) if len(children) == 1 else None)
    is_partitioned = any("=" in name for name in children)
    if (
        inner
        and isinstance(inner.source, Folder)
        and not (_named(children, "edges") or is_partitioned)
    ):
        roles = assign_roles(inner.source, given, options, all_relations=all_relations)
        own = {role: source for role, source in roles.inputs.items() if role not in given}
        return structs.replace(roles, inputs=own)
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
    features = _named(tables, "features")
    tables = {path: table for path, table in tables.items() if path not in features} or tables
    roles = _pair_or_relations(folder, tables, given, options, all_relations=all_relations)
    for table in set(tables.values()) - set(roles.all_inputs):
        table.release()
    if len(features) == 1 and len(tables) > 1:
        return structs.replace(roles, inputs=roles.inputs | {"features": _first(features)})
    return roles


def _pair_or_relations(
    folder: Folder,
    tables: Inputs,
    given: Mapping[str, Input],
    options: ReadOptions,
    *,
    all_relations: bool,
) -> FileRoles:
    """Choose relations among the tables if they hold more than one pair of files would."""

    @cache
    def pair() -> FileRoles:
        return FileRoles(_find_pair(folder, tables, given, options))

    names_one_table = options.source_col or options.target_col or options.via or options.type_col
    is_named = _named(tables, "edges") and ("labels" in given or _named(tables, "labels"))
    is_only_a_pair = len(tables) + ("labels" in given) <= 2
    if (
        names_one_table
        or "*" in folder.name
        or (is_named and (is_only_a_pair or not all_relations))
    ):
        return pair()
    from graphaudit.infer import foreign_keys
    from graphaudit.infer.pairing import attempt

    labels = given.get("labels") or foreign_keys.find_label_table(tables, options)
    if (
        labels is None
        and (paired := attempt(pair))
        and paired.inputs.get("labels") in tables.values()
    ):
        labels = paired.inputs["labels"]
    if labels is None:
        return pair()
    relations = attempt(foreign_keys.find_relations, tables, labels, options)
    if relations is None:
        return pair()
    count = len(relations.by_name)
    edge_files = [
        relation for relation in relations.by_name.values() if relation.input is not labels
    ]
    if options.exact_ids and count == len(edge_files) == 1:
        return pair()
    is_one_type = all(relation.keys["from"] == relation.keys["to"] for relation in edge_files)
    if not edge_files:  # there are only columns of the label table, which yield to a file of edges
        if paired := attempt(pair):
            return paired
    elif is_one_type and not (all_relations and count > 1):
        try:
            return pair()
        except AmbiguousError:
            if len(edge_files) > 1:
                raise
    return FileRoles({"labels": labels}, relations=relations)


def _find_pair(
    folder: Folder, tables: Inputs, given: Mapping[str, Input], options: ReadOptions
) -> Inputs:
    """Find the edge file and the label file by their names, or else by their contents."""
    edges, labels = _named(tables, "edges"), {} if "labels" in given else _named(tables, "labels")
    is_only_parts = "*" in folder.name or PurePosixPath(folder.name).name in _STEMS["edges"]
    if is_only_parts and "labels" in given and not _named(tables, "labels"):
        return {"edges": Input(parts.all_parts(folder))}
    for edge_ending, label_ending in layouts.FILE_ENDINGS:
        if not edges and (edges := _ending_in(tables, edge_ending)):
            labels = labels or _ending_in(tables, label_ending)
            if not labels and len(edges) == 1:
                return {"edges": _first(edges)}
    if len(edges) == 1 and "labels" in given:
        return {"edges": _first(edges)}
    if len(edges) == len(labels) == 1:
        return {"edges": _first(edges), "labels": _first(labels)}
    from graphaudit.infer.pairing import pair_files

    return pair_files(folder, edges or tables, labels or tables, given, options)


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
