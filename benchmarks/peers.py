"""The same measures from other libraries, each run as a process: `python peers.py JOB FOLDER`.

Each job prints its results as JSON, so that the benchmark can check that they agree.
"""

import json
import sys
import time
import warnings
from pathlib import Path


def _load_arrays(folder):
    """Return the edges as a 2-by-m array and each node's label, as a pandas user would."""
    import numpy as np
    import pandas as pd

    if folder.suffix == ".npz":
        with np.load(folder) as arrays:
            return arrays["edge_index"].astype(np.int64), arrays["labels"].astype(np.int64)
    edges, nodes = (
        pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
        for path in (next(folder.glob(f"{stem}.*")) for stem in ("edges", "labels"))
    )
    endpoints = [edges["src"], edges["dst"]]
    if not nodes["id"].equals(pd.Series(range(len(nodes)))):
        endpoints = list(map(pd.Index(nodes["id"]).get_indexer, endpoints))
    return np.stack(endpoints), nodes["label"].to_numpy().copy()


def _pyg_measures(edge_index, y):
    from torch_geometric.utils import homophily, remove_self_loops, to_undirected

    edge_index = to_undirected(remove_self_loops(edge_index)[0], num_nodes=len(y))
    methods = {"h_edge": "edge", "h_node": "node", "h_class": "edge_insensitive"}
    return {key: homophily(edge_index, y, method=method) for key, method in methods.items()}


def pyg(folder):
    import torch

    return _pyg_measures(*map(torch.from_numpy, _load_arrays(folder)))


def igraph(folder):
    import igraph

    edges, labels = _load_arrays(folder)
    graph = igraph.Graph(n=len(labels), edges=edges.T).simplify()
    classes = labels.tolist()
    return {
        "h_adj": graph.assortativity_nominal(classes, directed=False),
        "modularity": graph.modularity(classes),
    }


def graph_tool(folder):
    import graph_tool as gt
    from graph_tool import correlations, generation

    edges, labels = _load_arrays(folder)
    graph = gt.Graph(len(labels), directed=False)
    graph.add_edge_list(edges.T)
    graph.set_fast_edge_removal()
    generation.remove_self_loops(graph)
    generation.remove_parallel_edges(graph)
    classes = graph.new_vertex_property("int32_t", labels)
    return {"h_adj": correlations.assortativity(graph, classes)[0]}


def numpy_by_hand(folder):
    """Compute h_edge alone, on ids that are row numbers. Sorting is faster than `np.unique`."""
    import numpy as np
    from pyarrow import parquet

    y = parquet.read_table(folder / "labels.parquet")["label"].to_numpy()
    source, target = map(np.asarray, parquet.read_table(folder / "edges.parquet").columns)
    keys = (np.minimum(source, target) << 32 | np.maximum(source, target))[source != target]
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    return {"h_edge": (y[keys >> 32] == y[keys & 0xFFFFFFFF]).mean()}


def polars_by_hand(folder):
    """Compute h_edge alone, on ids that are row numbers."""
    import polars as pl

    y = pl.read_parquet(folder / "labels.parquet")["label"]
    edges = pl.scan_parquet(folder / "edges.parquet").filter(pl.col("src") != pl.col("dst"))
    key = pl.min_horizontal("src", "dst") * 2**32 + pl.max_horizontal("src", "dst")
    keys = edges.select(key).collect().to_series().sort().unique()
    return {"h_edge": (y.gather(keys // 2**32) == y.gather(keys % 2**32)).mean()}


def duckdb_by_hand(folder):
    import duckdb

    duckdb.read_parquet(str(folder / "edges.parquet")).create_view("edges")
    duckdb.read_parquet(str(folder / "labels.parquet")).create_view("labels")
    duckdb.sql("SET enable_progress_bar = false")
    query = """
        SELECT avg(CAST(a.label = b.label AS INT))
        FROM (SELECT DISTINCT least(src, dst) AS u, greatest(src, dst) AS v FROM edges
            WHERE src <> dst)
        JOIN labels a ON u = a.id JOIN labels b ON v = b.id"""
    return {"h_edge": duckdb.sql(query).fetchall()[0][0]}


def scipy_products(folder):
    """Compute both conventions of the eight operators' homophily, by explicit matrix products."""
    import numpy as np
    from scipy import sparse

    edges, labels = _load_arrays(folder)
    with_loops = sparse.csr_array(
        (np.ones(edges.shape[1]), tuple(edges)), (len(labels),) * 2
    ).sign()
    one_hot = sparse.eye_array(labels.max() + 1, format="csr")[labels]
    results = {}
    for convention, a in (
        ("published", with_loops),
        ("strict", with_loops - sparse.diags_array(with_loops.diagonal())),
    ):
        factors = {"U": a.maximum(a.T), "A": a, "At": a.T.tocsr()}
        for names in (
            ["U"],
            ["U", "U"],
            ["A"],
            ["At"],
            ["A", "A"],
            ["At", "At"],
            ["At", "A"],
            ["A", "At"],
        ):
            matrix = factors[names[0]] @ factors[names[1]] if names[1:] else factors[names[0]]
            diagonal = matrix.diagonal() * (convention == "strict")
            same, total = (
                ((matrix @ one_hot) * one_hot).sum(axis=1) - diagonal,
                matrix.sum(axis=1) - diagonal,
            )
            results[f"{convention} {''.join(names)}"] = (same[total > 0] / total[total > 0]).mean()
    return results


def in_memory(folder):
    """Time graphaudit and PyG on one Data object, inside the process."""
    import torch
    from torch_geometric.data import Data

    import graphaudit

    edge_index, y = map(torch.from_numpy, _load_arrays(folder))
    data, results = Data(edge_index=edge_index, y=y), {}
    jobs = {
        "graphaudit": lambda: graphaudit.stats(data).h_edge,
        "pyg": lambda: _pyg_measures(data.edge_index, data.y)["h_edge"],
    }
    for name, job in [*jobs.items()] * 3:
        start = time.perf_counter()
        results[f"{name} h_edge"] = job()
        results[name] = min(results.get(name, 1e9), time.perf_counter() - start)
    return results


def spark_shuffle(folder):
    """Return the seconds and the shuffled bytes of graphaudit's jobs on a local Spark session."""
    from pyspark.sql import SparkSession

    import graphaudit

    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.memory": "8g",
        "spark.sql.autoBroadcastJoinThreshold": "-1",
    }
    spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
    status, results, before = spark.sparkContext._jsc.sc().statusStore(), {}, 0
    for job in ("stats", "directed"):
        start = time.perf_counter()
        getattr(graphaudit, job)(folder, engine="spark")
        written = status.executorList(True).apply(0).totalShuffleWrite()
        results[job], before = (time.perf_counter() - start, written - before), written
    return results


def read_only(folder):
    """Only read the files, each with the usual library for its format."""
    for path in sorted(folder.iterdir()):
        if path.suffix == ".parquet" or path.is_dir():
            from pyarrow import parquet

            for part in path.iterdir() if path.is_dir() else [path]:
                parquet.ParquetFile(part).read()
        elif path.suffix in (".csv", ".gz"):
            from pyarrow import csv

            csv.read_csv(path)
        elif path.suffix == ".feather":
            from pyarrow import feather

            feather.read_table(path)
        elif path.suffix in (".npz", ".npy"):
            import numpy as np

            dict(np.load(path)) if path.suffix == ".npz" else np.load(path)
        elif path.suffix in (".mat", ".mtx"):
            from scipy import io

            (io.loadmat if path.suffix == ".mat" else io.mmread)(path)
        elif path.suffix == ".graphml":
            import networkx as nx

            nx.read_graphml(path)
        else:
            import pandas as pd

            pd.read_excel(path, None) if path.suffix == ".xlsx" else pd.read_csv(
                path, sep="\t", comment="#"
            )
    return {}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(globals()[sys.argv[1]](Path(sys.argv[2]))))
