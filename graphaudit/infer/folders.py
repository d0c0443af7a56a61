"""Which files in a folder, an archive or a database play which role."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from msgspec import Struct

from graphaudit.errors import AmbiguousError, InputError, listed
from graphaudit.infer.groups import Groups, all_parts, glob_of, groups_of, is_data
from graphaudit.infer.inputs import table_place
from graphaudit.infer.relations import files_of
from graphaudit.infer.validation import tried
from graphaudit.model import names
from graphaudit.options import ReadOptions
from graphaudit.readers import databases
from graphaudit.readers.connections import DatabaseInUse
from graphaudit.readers.files import File, Folder
from graphaudit.readers.formats import sheets
from graphaudit.readers.layouts import ogb

Places = dict[str, Any]  # by role: files, folders or `Relations`

# Names that say a file's role, best first. They include KONECT's and Geom-GCN's.
_STEMS = {
    "edges": ("edges", "edgelist", "edge_index", "out1_graph_edges", "out"),
    "labels": (
        *("labels", "nodes", "targets", "target", "out1_node_feature_label", "ent"),
        *("node_labels", "class_map", "label_map"),
    ),
    "features": ("features",),
}
_GEOM_GCN = {"edges": "out1_graph_edges.txt", "labels": "out1_node_feature_label.txt"}
# The edges and labels of TUDataset and of GraphSAGE
_ENDINGS = ((r"_A\.txt", r"_node_labels\.txt"), (r"-G\.json", r"-(class|label)_map\.json"))
_DATABASES = (".db", *databases.SUFFIXES)
# Such as splits.csv, split_masks_RL.csv, texas_split_0.6_0.2_0.npz, or a folder of them.
_SPLITS = re.compile(r"(.*[_-])?(splits?|masks)([_-].*|\d*)")
_SPLIT_SUFFIXES = (".npz", ".csv", ".tsv", ".parquet", ".pq", ".arrow", ".feather", ".json", ".pt")


class Layout(Struct, frozen=True):
    reader: str
    inputs: dict[str, Any]
    passed_over: tuple[str, ...] = ()


def find_layout(
    folder: Folder, given: Mapping[str, Any], options: ReadOptions, *, every: bool = False
) -> Layout:
    """`given` is the inputs that the user named apart from the folder. A file has one role.

    `every` looks for more relations even where two files are evidently the graph.
    """
    if ogb.is_ogb(folder):
        return Layout("ogb", {"edges": folder, **given})
    folder, copies = _with_tables(folder)
    named = {_identity(file) for place in given.values() for file in files_of(place)}
    files = {path: file for path, file in folder.files.items() if _identity(file) not in named}
    splits = split_files(Folder(folder.name, files))
    splits = splits if len(splits) < len(files) else {}
    rest = Folder(folder.name, {path: file for path, file in files.items() if path not in splits})
    reader, places = _graph_files(rest, given, options, every=every)
    if splits and "splits" not in given:
        one = next(iter(splits.values()))
        name = one.name if len(splits) == 1 else f"{folder.name}/{glob_of(list(splits), folder)}"
        places["splits"] = Folder(name, splits)
    used = {_identity(file) for place in {**places, **given}.values() for file in files_of(place)}
    unused = (path for path, file in files.items() if _identity(file) not in used)
    passed_over = (path for path in unused if files[path].suffix != ".zip")
    return Layout(reader, {**places, **given}, (*passed_over, *copies))


def passed_over_data(folder: Folder, paths: Sequence[str]) -> Groups:
    """The data among the files and tables that a `Layout` passed over, grouped into tables."""
    files = _with_tables(folder)[0].files
    return groups_of(Folder(folder.name, {path: files[path] for path in paths if path in files}))


def _with_tables(folder: Folder) -> tuple[Folder, list[str]]:
    """With tables in place of databases, and the databases that only copy the files beside them."""
    files, copies = dict[str, File](), []
    loose = {file.stem for file in folder.files.values() if file.suffix not in _DATABASES}
    for path, file in folder.files.items():
        tables = {path: file}
        try:
            tables = databases.tables_of(file).files if file.suffix in _DATABASES else tables
        except InputError as error:  # it may be a stray file
            if isinstance(error, DatabaseInUse):
                raise
        if path not in tables and {table.stem for table in tables.values()} <= loose:
            copies.append(path)
            continue
        files |= {
            f"{path}#{key}" if key != path and key in files else key: table
            for key, table in tables.items()
        }
    return Folder(folder.name, files), copies


def _identity(file: File) -> str:
    return os.path.realpath(file.name)


def split_files(folder: Folder) -> dict[str, File]:
    found = {path: file for path, file in folder.files.items() if _is_named_splits(path, file)}
    top = {path: file for path, file in folder.files.items() if "/" not in path}
    lists = {path: file for path, file in top.items() if _is_one_part(file)}
    return found or (lists if len(lists) > 1 else {})


def _is_named_splits(path: str, file: File) -> bool:
    """Names such as edge_split.npz and split_labels.csv are about something else."""
    top, _, inside = path.lower().partition("/")
    stem = top.split(".")[0]
    if stem in ("split", "splits"):
        return file.suffix in (*_SPLIT_SUFFIXES, ".txt", ".npy", "", *sheets.SUFFIXES)
    if inside or re.search(r"edge|link|label|target|feature|nodes$", stem):
        return False
    return bool(_SPLITS.fullmatch(stem)) and file.suffix in _SPLIT_SUFFIXES


def _is_one_part(file: File) -> bool:
    """Such as train_mask.npy, or train.txt if it has one column."""
    if not is_data(file) or names.key(file.stem) not in names.PART_OF_MASK:
        return False
    if table_place(file) is None:
        return file.suffix == ".npy"
    from graphaudit.infer.headers import open_table

    with suppress(InputError):
        return len(open_table(file, "edges", ReadOptions(header="none")).columns) == 1
    return False


def _graph_files(
    folder: Folder, given: Mapping[str, Any], options: ReadOptions, *, every: bool
) -> tuple[str, Places]:
    children = folder.children()
    if any(name.startswith("ind.") for name in children):
        return "planetoid", _planetoid(folder)
    by_suffix = {file.suffix: file for file in folder.files.values()}
    if ".cites" in by_suffix and ".content" in by_suffix:
        return "linqs", {"edges": by_suffix[".cites"], "labels": by_suffix[".content"]}
    if all(name in children for name in _GEOM_GCN.values()):
        return "geom-gcn", {role: children[name] for role, name in _GEOM_GCN.items()}
    inside = children.get("raw") or (_first(children) if len(children) == 1 else None)
    is_partitioned = any("=" in name for name in children)
    if isinstance(inside, Folder) and not _named(children, "edges") and not is_partitioned:
        layout = find_layout(inside, given, options, every=every)
        return layout.reader, {role: it for role, it in layout.inputs.items() if role not in given}
    groups = groups_of(folder)
    if not groups:
        raise InputError(f"{folder.name} holds no data files.", "check the path")
    # A subfolder with a telling name is one table, whatever its parts are called.
    for role in _STEMS:
        for name, place in _named(children, role).items():
            if isinstance(place, Folder):
                groups = {path: it for path, it in groups.items() if path.split("/")[0] != name}
                groups[name] = place
    features = _named(groups, "features")
    groups = {path: place for path, place in groups.items() if path not in features} or groups
    places = _tables(folder, groups, given, options, every=every)
    if len(features) == 1 and len(groups) > 1:
        places["features"] = _first(features)
    return "auto", places


def _tables(
    folder: Folder, groups: Groups, given: Mapping[str, Any], options: ReadOptions, *, every: bool
) -> Places:
    """Relations are taken where they hold more than the one pair of files that fits."""
    pair = partial(_edges_and_labels, folder, groups, given, options)
    is_cut = options.source_col or options.target_col or options.via or options.type_col
    is_named = _named(groups, "edges") and ("labels" in given or _named(groups, "labels"))
    is_only_a_pair = len(groups) + ("labels" in given) <= 2
    if is_cut or "*" in folder.name or (is_named and (is_only_a_pair or not every)):
        return pair()
    from graphaudit.infer import foreign_keys

    labels = given["labels"] if "labels" in given else foreign_keys.find_labels(groups, options)
    plain = tried(pair) if labels is None else None
    if plain and any(plain.get("labels") is place for place in groups.values()):
        labels = plain["labels"]
    if labels is None:
        return plain or pair()
    found = tried(partial(foreign_keys.find_relations, groups, labels, options))
    stated = list(found.stated.values()) if found else []
    links = [one for one in stated if one.place is not labels]
    if found is None or (options.exact_ids and len(stated) == len(links) == 1):
        return plain or pair()
    is_one_type = all(one.keys["from"] == one.keys["to"] for one in links)
    if not links:  # only columns of the label table, which yield to a file of edges
        if plain := plain or tried(pair):
            return plain
    elif is_one_type and not (every and len(stated) > 1):
        try:
            return plain or pair()
        except AmbiguousError:
            if len(links) > 1:
                raise
    return {"labels": labels, "relations": found}


def _edges_and_labels(
    folder: Folder, groups: Groups, given: Mapping[str, Any], options: ReadOptions
) -> Places:
    edges, labels = _named(groups, "edges"), {} if "labels" in given else _named(groups, "labels")
    is_only_parts = "*" in folder.name or PurePosixPath(folder.name).name in _STEMS["edges"]
    if is_only_parts and "labels" in given and not _named(groups, "labels"):
        return {"edges": all_parts(folder)}
    for edge_ending, label_ending in _ENDINGS:
        if not edges and (edges := _ending_in(groups, edge_ending)):
            labels = labels or _ending_in(groups, label_ending)
            if not labels and len(edges) == 1:
                return {"edges": _first(edges)}
    if len(edges) == 1 and "labels" in given:
        return {"edges": _first(edges)}
    if len(edges) == len(labels) == 1:
        return {"edges": _first(edges), "labels": _first(labels)}
    from graphaudit.infer.pairing import pair_files

    return pair_files(folder, edges or groups, labels or groups, given, options)


def _first(places: Groups) -> File | Folder:
    return next(iter(places.values()))


def _ending_in(groups: Groups, ending: str) -> Groups:
    return {path: place for path, place in groups.items() if re.search(ending, path)}


def _named(places: Groups, role: str) -> Groups:
    """Those with the best of the role's names, or else with that name and a counter."""
    stems = {path: path.lower().split(".")[0] for path in places if "/" not in path}
    for counter in ("", r"[-_]*[\d*]+"):
        for name in _STEMS[role]:
            found = [path for path, stem in stems.items() if re.fullmatch(name + counter, stem)]
            if found:
                return {path: places[path] for path in found}
    return {}


def _planetoid(folder: Folder) -> Places:
    files = {name.split(".", 2)[-1]: name for name in folder.files if name.startswith("ind.")}
    graphs = sorted({name.split(".")[1] for name in folder.files if name.startswith("ind.")})
    if len(graphs) > 1:
        raise InputError(
            f"{folder.name} holds the Planetoid files of {listed(graphs)}.",
            f"choose one with a glob, such as '{folder.name}/ind.{graphs[0]}.*'",
        )
    return {part.replace(".", "_"): folder.files[name] for part, name in files.items()}
