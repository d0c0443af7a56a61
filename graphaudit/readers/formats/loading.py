"""Choose the loader for a file of arrays or a graph file by its suffix."""

from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from graphaudit import footprint
from graphaudit.errors import InputError
from graphaudit.readers.files import File
from graphaudit.readers.formats import binary, json_graphs, matlab, networks, npy, pajek, xml_graphs

_GRAPHML_HINT = "export the network as GraphML, or its edges and nodes as CSV"
_TABLES_HINT = "export the edges and the nodes as CSV or parquet"
_ARRAYS_HINT = "save the arrays with numpy.savez, as edge_index and y"
_UNSUPPORTED = (
    ((".xgmml",), "XGMML", _GRAPHML_HINT),
    ((".cx", ".cx2"), "CX", _GRAPHML_HINT),
    ((".gdf",), "GDF", _GRAPHML_HINT),
    ((".dot", ".gv"), "Graphviz DOT", _GRAPHML_HINT),
    ((".gt",), "graph-tool", _GRAPHML_HINT),
    ((".gephi",), "Gephi project", _GRAPHML_HINT),
    ((".cys",), "Cytoscape session", _GRAPHML_HINT),
    ((".tlp", ".tlpb"), "Tulip", _GRAPHML_HINT),
    ((".dl",), "UCINET DL", _GRAPHML_HINT),
    ((".vna",), "NetDraw VNA", _GRAPHML_HINT),
    ((".lgl",), "LGL", _GRAPHML_HINT),
    ((".gw", ".leda"), "LEDA", _GRAPHML_HINT),
    ((".g6", ".s6"), "graph6 or sparse6", _GRAPHML_HINT),
    ((".metis",), "METIS", _TABLES_HINT),
    ((".noa", ".eda"), "Cytoscape 2 attribute", _TABLES_HINT),
    ((".dimacs", ".gr"), "DIMACS", _TABLES_HINT),
    ((".rdf", ".ttl", ".nt", ".nq", ".n3", ".owl", ".jsonld"), "RDF", _TABLES_HINT),
    ((".pkl", ".pickle", ".gpickle", ".joblib"), "Python pickle", _TABLES_HINT),
    ((".h5", ".hdf5", ".hdf", ".h5ad", ".loom"), "HDF5", _ARRAYS_HINT),
    ((".rdata", ".rda", ".rds"), "R data", _TABLES_HINT),
    ((".xls", ".xlsb"), "binary Excel", "save the workbook as .xlsx, or its sheets as CSV"),
    ((".ods",), "OpenDocument", "save the workbook as .xlsx, or its sheets as CSV"),
    ((".avro",), "Avro", _TABLES_HINT),
    ((".orc",), "ORC", _TABLES_HINT),
    ((".dta", ".sav", ".sas7bdat"), "Stata, SPSS or SAS", _TABLES_HINT),
    ((".jsonl", ".ndjson"), "JSON Lines", _TABLES_HINT),
    ((".bin", ".dgl"), "DGL or other binary", _ARRAYS_HINT),
)
UNSUPPORTED_FORMATS: Mapping[str, str] = {
    suffix: name for suffixes, name, _ in _UNSUPPORTED for suffix in suffixes
}


def _reject_format(file: File) -> NoReturn:
    raise InputError(
        f"{file.name} is in {UNSUPPORTED_FORMATS[file.suffix]} format, "
        "which graphaudit does not read.",
        next(hint for suffixes, _, hint in _UNSUPPORTED if file.suffix in suffixes),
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
    **dict.fromkeys(UNSUPPORTED_FORMATS, _reject_format),
}


def loaded(source: Any) -> Any:
    """Load a file that has a loader. Return a tabular file or an in-memory object unchanged."""
    if isinstance(source, File) and source.suffix in LOADERS:
        if source.suffix not in UNSUPPORTED_FORMATS:
            source.claim(footprint.parsed_copies(source.suffix))
        return LOADERS[source.suffix](source)
    return source
