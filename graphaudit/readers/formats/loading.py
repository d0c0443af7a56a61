"""Files that hold arrays or an object, by their suffix."""

from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from graphaudit import footprint
from graphaudit.errors import InputError
from graphaudit.readers.files import File
from graphaudit.readers.formats import binary, json_graphs, matlab, networks, npy, pajek, xml_graphs

_GRAPHML = "export the network as GraphML, or its edges and nodes as CSV"
_TABLES = "export the edges and the nodes as CSV or parquet"
_ARRAYS = "save the arrays with numpy.savez, as edge_index and y"
_REFUSED = (
    ((".xgmml",), "XGMML", _GRAPHML),
    ((".cx", ".cx2"), "CX", _GRAPHML),
    ((".gdf",), "GDF", _GRAPHML),
    ((".dot", ".gv"), "Graphviz DOT", _GRAPHML),
    ((".gt",), "graph-tool", _GRAPHML),
    ((".gephi",), "Gephi project", _GRAPHML),
    ((".cys",), "Cytoscape session", _GRAPHML),
    ((".tlp", ".tlpb"), "Tulip", _GRAPHML),
    ((".dl",), "UCINET DL", _GRAPHML),
    ((".vna",), "NetDraw VNA", _GRAPHML),
    ((".lgl",), "LGL", _GRAPHML),
    ((".gw", ".leda"), "LEDA", _GRAPHML),
    ((".g6", ".s6"), "graph6 or sparse6", _GRAPHML),
    ((".metis",), "METIS", _TABLES),
    ((".noa", ".eda"), "Cytoscape 2 attribute", _TABLES),
    ((".dimacs", ".gr"), "DIMACS", _TABLES),
    ((".rdf", ".ttl", ".nt", ".nq", ".n3", ".owl", ".jsonld"), "RDF", _TABLES),
    ((".pkl", ".pickle", ".gpickle", ".joblib"), "Python pickle", _TABLES),
    ((".h5", ".hdf5", ".hdf", ".h5ad", ".loom"), "HDF5", _ARRAYS),
    ((".rdata", ".rda", ".rds"), "R data", _TABLES),
    ((".xls", ".xlsb"), "binary Excel", "save the workbook as .xlsx, or its sheets as CSV"),
    ((".ods",), "OpenDocument", "save the workbook as .xlsx, or its sheets as CSV"),
    ((".avro",), "Avro", _TABLES),
    ((".orc",), "ORC", _TABLES),
    ((".dta", ".sav", ".sas7bdat"), "Stata, SPSS or SAS", _TABLES),
    ((".jsonl", ".ndjson"), "JSON Lines", _TABLES),
    ((".bin", ".dgl"), "DGL or other binary", _ARRAYS),
)
UNREAD: Mapping[str, str] = {suffix: name for suffixes, name, _ in _REFUSED for suffix in suffixes}


def _refuse(file: File) -> NoReturn:
    raise InputError(
        f"{file.name} is in {UNREAD[file.suffix]} format, which graphaudit does not read.",
        next(hint for suffixes, _, hint in _REFUSED if file.suffix in suffixes),
    )


LOADERS: dict[str, Callable[[File], Any]] = {
    ".npz": binary.open_npz,
    ".mat": matlab.open_mat,
    ".npy": npy.read_array,
    ".pt": binary.load_pt,
    ".json": json_graphs.load_json,
    ".cyjs": json_graphs.load_cyjs,
    ".gml": networks.load_gml,
    ".graphml": xml_graphs.load_graphml,
    ".gexf": xml_graphs.load_gexf,
    ".sif": networks.load_sif,
    **dict.fromkeys((".adjlist", ".multiline_adjlist"), networks.load_adjlist),
    **dict.fromkeys((".net", ".paj", ".pajek"), pajek.load_network),
    **dict.fromkeys((".clu", ".vec"), pajek.load_values),
    **dict.fromkeys(UNREAD, _refuse),
}


def loaded(thing: Any) -> Any:
    """The content of such a file; a table's file, and an object, stay as they are."""
    if isinstance(thing, File) and thing.suffix in LOADERS:
        if thing.suffix not in UNREAD:
            thing.claim(footprint.parsed_copies(thing.suffix))
        return LOADERS[thing.suffix](thing)
    return thing
