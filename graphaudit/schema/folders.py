"""Which files in a folder play which role."""

import re

from graphaudit.errors import InputError, listed
from graphaudit.readers.files import File, Folder, unzipped
from graphaudit.readers.formats import networks, sheets
from graphaudit.readers.layouts import ogb

Places = dict[str, File | Folder]

PLANETOID_PARTS = ("graph", "ally", "ty", "test_index", "y", "allx", "tx")
_WHOLE_GRAPHS = (".npz", ".mat", ".pt", *networks.SUFFIXES, *sheets.SUFFIXES)
# For each role, the stems to look for, best first.
_STEMS = {
    "edges": ("edges", "edgelist", "edge_index", "out1_graph_edges"),
    "labels": ("labels", "nodes", "targets", "target", "out1_node_feature_label"),
}
# Such as splits.csv, split_masks_RL.csv, texas_split_0.6_0.2_0.npz, or a folder of them.
_SPLITS = re.compile(r"(.*[_-])?(splits?|masks)([_-].*|\d*)")
_SPLIT_SUFFIXES = (".npz", ".csv", ".tsv", ".parquet", ".pq", ".arrow", ".feather", ".json", ".pt")


def find_layout(folder: Folder) -> tuple[str, Places] | None:
    """The reader and the files of a folder that holds a whole graph; None for one of parts."""
    if ogb.is_ogb(folder):
        return "ogb", {"edges": folder}
    splits = {path: file for path, file in folder.files.items() if _holds_splits(path, file)}
    rest = {path: file for path, file in folder.files.items() if path not in splits}
    found = _graph_files(Folder(folder.name, rest))
    if found and splits:
        found[1]["splits"] = Folder(folder.name, splits)
    return found


def _holds_splits(path: str, file: File) -> bool:
    """Names such as edge_split.npz and split_labels.csv are about something else."""
    top, _, inside = path.lower().partition("/")
    stem = top.split(".")[0]
    if stem in ("split", "splits"):
        return file.suffix in (*_SPLIT_SUFFIXES, ".txt", ".npy", *sheets.SUFFIXES)
    if inside or re.search(r"edge|link|label|target|feature|nodes$", stem):
        return False
    return bool(_SPLITS.fullmatch(stem)) and file.suffix in _SPLIT_SUFFIXES


def _graph_files(folder: Folder) -> tuple[str, Places] | None:
    children = folder.children()
    if any(name.startswith("ind.") for name in children):
        return "planetoid", _planetoid(folder)
    if edges := _with_stem(folder, children, "edges"):
        places: Places = {"edges": edges}
        if labels := _with_stem(folder, children, "labels"):
            places["labels"] = labels
        if features := folder.find("features.npy", "features.npz"):
            places["features"] = features
        return "geom-gcn" if "out1_graph_edges.txt" in children else "auto", places
    by_suffix = {file.suffix: file for file in folder.files.values()}
    if ".cites" in by_suffix and ".content" in by_suffix:
        return "linqs", {"edges": by_suffix[".cites"], "labels": by_suffix[".content"]}
    inside = children.get("raw") or (next(iter(children.values())) if len(children) == 1 else None)
    if isinstance(inside, Folder):
        return find_layout(inside)
    whole = [f for f in children.values() if isinstance(f, File) and f.suffix in _WHOLE_GRAPHS]
    return ("auto", {"edges": whole[0]}) if len(whole) == 1 else None


def _with_stem(folder: Folder, children: Places, role: str) -> File | Folder | None:
    stems = {name: name.lower().split(".")[0] for name in children}
    exact = ([name for name in children if stems[name] == stem] for stem in _STEMS[role])
    # Names such as lastfm_asia_edges.csv, where no name is exact.
    endings = tuple(f"{mark}{stem}" for stem in _STEMS[role] for mark in "_-")
    found = next(filter(None, exact), [name for name in children if stems[name].endswith(endings)])
    if len(found) > 1:
        raise InputError(
            f"{folder.name} has several files that could hold the {role}: {listed(found)}.",
            "give the edge file as the source and the label file with --labels",
        )
    return unzipped(children[found[0]]) if found else None


def _planetoid(folder: Folder) -> Places:
    files = {name.split(".", 2)[-1]: name for name in folder.files if name.startswith("ind.")}
    graphs = sorted({name.split(".")[1] for name in folder.files if name.startswith("ind.")})
    if len(graphs) > 1:
        raise InputError(
            f"{folder.name} holds the Planetoid files of {listed(graphs)}.",
            f"choose one with a glob, such as '{folder.name}/ind.{graphs[0]}.*'",
        )
    return {part.replace(".", "_"): folder.files[name] for part, name in files.items()}
