"""Seeded input files for the benchmarks.

Degrees are skewed, rows are shuffled, and 60% of the edges stay within a class.
"""

import gzip
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

DATA = Path(os.environ.get("GRAPHAUDIT_BENCH_DATA", Path(__file__).parent / "data"))
CHUNK = 1 << 20


@dataclass(frozen=True)
class Spec:
    """The size, shape and file format of one generated graph."""

    edges: int
    nodes: int
    classes: int = 10
    shape: str = "skewed"  # or hubs, star or path
    ids: str = "dense"  # or gapped, sparse or text
    form: str = "parquet"  # or another format of _write_format
    labelled: float = 1.0
    is_sorted: bool = False
    weighted: bool = False
    features: int = 0  # the number of weakly informative feature columns
    words: int = 0  # if given, the features are sparse, with this many ones per row

    def folder(self) -> Path:
        """Return the folder of files. A subprocess writes them, to keep this process small."""
        path = DATA / "-".join(map(str, vars(self).values()))
        if not path.exists():
            subprocess.run([sys.executable, __file__, repr(vars(self)), str(path)], check=True)
        return path


def typical(edges: int, **changes: object) -> Spec:
    """Return the spec of a graph with ten edges per node."""
    return replace(Spec(edges, edges // 10), **changes)


def _edge_chunks(spec, random, order):
    import numpy as np

    for start in range(0, spec.edges, CHUNK):
        count = min(CHUNK, spec.edges - start)
        if spec.shape in ("star", "path"):
            target = start + 1 + random.permutation(count)
            source = np.zeros(count, np.int64) if spec.shape == "star" else target - 1
        else:
            power = 3 if spec.shape == "hubs" else 2
            source = (
                spec.nodes * random.random(count) ** (1 if spec.shape == "hubs" else 2)
            ).astype(np.int64)
            target = (spec.nodes * random.random(count) ** power).astype(np.int64)
            same_class = target - target % spec.classes + source % spec.classes
            target = np.where(
                (random.random(count) < 0.6) & (same_class < spec.nodes), same_class, target
            )
        yield order[source], order[target]


def _node_ids(spec, nodes):
    import numpy as np
    import pyarrow as pa

    if spec.ids in ("dense", "gapped"):
        return pa.array(nodes if spec.ids == "dense" else 3 * nodes + nodes % 3 + 10)
    mixed = (nodes.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    if spec.ids == "sparse":
        return pa.array(mixed.view(np.int64))
    digits = pa.py_buffer(mixed.tobytes().hex().encode())
    return pa.Array.from_buffers(pa.binary(16), len(nodes), [None, digits]).cast("string")


def write(spec: Spec, folder: Path) -> None:
    import numpy as np
    import pyarrow as pa
    from pyarrow import parquet

    random = np.random.default_rng(0)
    order = random.permutation(spec.nodes)
    labels = np.empty(spec.nodes, np.int64)
    labels[order] = np.arange(spec.nodes) % spec.classes
    listed = np.flatnonzero(random.random(spec.nodes) < spec.labelled)
    nodes = pa.table({"id": _node_ids(spec, listed), "label": labels[listed]})

    if spec.features:
        _write_features(spec, folder, labels[listed], random)

    def tables():
        for source, target in _edge_chunks(spec, random, order):
            columns = {"src": _node_ids(spec, source), "dst": _node_ids(spec, target)}
            yield pa.table(
                columns | ({"weight": random.random(len(source))} if spec.weighted else {})
            )

    if spec.form == "parquet" and not spec.is_sorted:
        stream = tables()
        first = next(stream)
        with parquet.ParquetWriter(folder / "edges.parquet", first.schema) as writer:
            writer.write_table(first)
            for table in stream:
                writer.write_table(table)
        parquet.write_table(nodes, folder / "labels.parquet")
        return
    edges = pa.concat_tables(tables())
    if spec.is_sorted:
        edges = edges.sort_by([("src", "ascending"), ("dst", "ascending")])
    _write_format(spec, folder, edges, nodes)


def _write_features(spec, folder, labels, random):
    import numpy as np
    from scipy import sparse

    shape = len(labels), spec.features
    if spec.words:
        rows = np.arange(len(labels)).repeat(spec.words)
        ones = np.ones(len(rows), np.float32), (rows, random.integers(shape[1], size=len(rows)))
        return sparse.save_npz(folder / "features.npz", sparse.csr_array(ones, shape))
    means = 0.2 * random.standard_normal((spec.classes, shape[1]), np.float32)
    return np.save(
        folder / "features.npy", means[labels] + random.standard_normal(shape, np.float32)
    )


def _write_format(spec, folder, edges, nodes):
    """Write the formats that need the whole edge table in memory."""
    import numpy as np
    from pyarrow import csv, feather, parquet
    from scipy import io, sparse

    if spec.form in ("csv", "gzip", "snap"):
        unquoted = {"quoting_style": "none", "include_header": False}
        csv.write_csv(nodes, folder / "labels.csv", csv.WriteOptions(quoting_style="none"))
        name = {"csv": "edges.csv", "gzip": "edges.csv.gz", "snap": "edges.txt"}[spec.form]
        with (
            gzip.open(folder / name, "wb", 1)
            if spec.form == "gzip"
            else (folder / name).open("wb") as file
        ):
            if spec.form != "snap":
                file.write(",".join(edges.column_names).encode() + b"\n")
                return csv.write_csv(edges, file, csv.WriteOptions(**unquoted))
            file.write(b"# Directed graph\n# FromNodeId\tToNodeId\n")
            for part in edges.to_batches(100_000):
                csv.write_csv(part, file, csv.WriteOptions(delimiter="\t", **unquoted))
                file.write(b"# a comment between rows\n")
        return None
    pairs, labels = np.array([edges["src"], edges["dst"]]), np.asarray(nodes["label"])
    if spec.form == "npz":
        return np.savez(folder / "graph.npz", edge_index=pairs, labels=labels)
    if spec.form == "mat":
        return io.savemat(folder / "graph.mat", {"edge_index": pairs, "label": labels})
    if spec.form == "graphml":
        import networkx as nx

        graph = nx.MultiDiGraph()
        graph.add_nodes_from((node, {"class": label}) for node, label in enumerate(labels.tolist()))
        graph.add_edges_from(pairs.T.tolist())
        return nx.write_graphml(graph, folder / "graph.graphml")
    if spec.form == "xlsx":
        import pandas as pd

        with pd.ExcelWriter(folder / "graph.xlsx") as book:
            for sheet, table in (("edges", edges), ("nodes", nodes)):
                table.to_pandas().to_excel(book, sheet_name=sheet, index=False)
        return None
    if spec.form == "one-table":
        for endpoint, endpoint_nodes in zip(("src", "dst"), pairs, strict=True):
            edges = edges.append_column(f"{endpoint}_label", [labels[endpoint_nodes]])
        return parquet.write_table(edges, folder / "edges.parquet")
    if spec.form == "mtx":
        matrix = sparse.coo_array((np.ones(len(edges)), tuple(pairs)), (spec.nodes,) * 2)
        io.mmwrite(folder / "edges.mtx", matrix, field="pattern", symmetry="general")
        return np.save(folder / "labels.npy", labels)
    parquet.write_table(nodes, folder / "labels.parquet")
    if spec.form == "feather":
        return feather.write_feather(edges, folder / "edges.feather")
    if spec.form == "parts":
        (folder / "edges").mkdir()
        size = -(-len(edges) // 2000)
        for part_number in range(2000):
            parquet.write_table(
                edges.slice(part_number * size, size),
                folder / f"edges/part-{part_number:05}.parquet",
            )
        return None
    rows = len(edges) if spec.form == "one-group" else None
    return parquet.write_table(edges, folder / "edges.parquet", row_group_size=rows)


if __name__ == "__main__":
    import ast

    final = Path(sys.argv[2])
    unfinished = final.with_name(final.name + ".unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    write(Spec(**ast.literal_eval(sys.argv[1])), unfinished)
    unfinished.rename(final)
