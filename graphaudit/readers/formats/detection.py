"""Detect a file's format, and open it with the reader for that format.

Tables are opened by `open_typed` or as text. Arrays and graph files are loaded by `load_content`.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NoReturn

from graphaudit import footprint
from graphaudit.errors import InputError
from graphaudit.model.table import Table
from graphaudit.readers.databases import detect_dbms
from graphaudit.readers.files import File, Folder
from graphaudit.readers.formats import (
    array_files,
    json_graphs,
    matlab,
    networks,
    pajek,
    sheets,
    xml_graphs,
)

_PARQUET = (".parquet", ".parq", ".pq")
_ARROW = (".arrow", ".feather", ".ipc", ".arrows")
_NOT_DATA = (".md", ".crc", ".html", ".pdf")


def data_files(source: File | Folder) -> dict[str, File]:
    """Return the files of a table by relative path, without empty files and documentation."""
    if isinstance(source, File):
        return {"": source}
    files = {
        path: file
        for path, file in source.files.items()
        if file.size and file.suffix not in _NOT_DATA and file.stem not in ("readme", "license")
    }
    if not files:
        raise InputError(f"{source.name} holds no data files.", "check the path")
    return files


def detect_format(file: File) -> str:
    """Return "parquet", "arrow", "sheet", "database" or "text", by suffix or magic bytes."""
    if file.suffix in _PARQUET + _ARROW:
        return "parquet" if file.suffix in _PARQUET else "arrow"
    if file.suffix in sheets.SUFFIXES:
        return "sheet"
    if detect_dbms(file):
        return "database"
    magic = file.first_bytes(6)
    return "parquet" if magic[:4] == b"PAR1" else "arrow" if magic == b"ARROW1" else "text"


def common_format(source: File | Folder) -> str:
    """Return the format that all of a table's files share, or raise if they differ."""
    file_by_suffix = {
        file.suffix if file.suffix[1:].isalpha() else "": file
        for file in data_files(source).values()
    }
    formats = {detect_format(file) for file in file_by_suffix.values()}
    if len(formats) > 1:
        raise InputError(
            f"{source.name} mixes {' and '.join(sorted(formats))} files.",
            "choose the parts with a glob, such as 'folder/*.parquet'",
        )
    return formats.pop()


def open_typed(source: File | Folder) -> Table | None:
    """Open a parquet, Arrow or database table. Return None for text, which needs a dialect."""
    if (table_format := common_format(source)) == "database":
        from graphaudit.readers.formats.database_tables import database_table, single_table

        return database_table(single_table(source.name, list(data_files(source).values())))
    if table_format not in ("parquet", "arrow"):
        return None
    from graphaudit.readers.formats.columnar import columnar_table

    files = data_files(source)
    table = columnar_table(source.name, files, parquet=table_format == "parquet")
    notes = tuple(note for file in files.values() for note in file.notes)
    name = source.table if isinstance(source, File) else None
    is_unordered = any(file.is_unordered for file in files.values())
    return replace(
        table, name_in_database=name, notes=table.notes + notes, is_unordered=is_unordered
    )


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
    ".npz": array_files.open_npz,
    ".mat": matlab.open_mat,
    ".npy": array_files.read_array,
    ".pt": array_files.load_pt,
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


def load_content(source: Any) -> Any:
    """Load a file that has a loader. Return a tabular file or an in-memory object unchanged."""
    if isinstance(source, File) and source.suffix in LOADERS:
        if source.suffix not in UNSUPPORTED_FORMATS:
            source.claim(footprint.parsed_copies(source.suffix))
        return LOADERS[source.suffix](source)
    return source
