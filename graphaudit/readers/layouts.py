"""Which files in a folder play which role."""

from graphaudit.errors import InputError, listed
from graphaudit.readers import networks, ogb, sheets
from graphaudit.readers.files import File, Folder, unzipped

Places = dict[str, File | Folder]

PLANETOID_PARTS = ("graph", "ally", "ty", "test_index", "y", "allx", "tx")
_WHOLE_GRAPHS = (".npz", ".mat", ".pt", *networks.SUFFIXES, *sheets.SUFFIXES)
# For each role, the stems to look for, best first.
_STEMS = {
    "edges": ("edges", "edgelist", "edge_index", "out1_graph_edges"),
    "labels": ("labels", "nodes", "targets", "target", "out1_node_feature_label"),
}


def find_layout(folder: Folder) -> tuple[str, Places] | None:
    """The reader and the files of a folder that holds a whole graph; None for one of parts."""
    children = folder.children()
    if ogb.is_ogb(folder):
        return "ogb", {"edges": folder}
    if any(name.startswith("ind.") for name in children):
        return "planetoid", _planetoid(folder)
    if edges := _with_stem(folder, children, "edges"):
        places: Places = {"edges": edges}
        if labels := _with_stem(folder, children, "labels"):
            places["labels"] = labels
        if features := folder.find("features.npy", "features.npz"):
            places["features"] = features
        if masks := {n: file for n, file in folder.files.items() if n.startswith("split_masks")}:
            places["splits"] = Folder(folder.name, masks)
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
