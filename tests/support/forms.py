"""One graph saved by each library in each format. Each writer returns a source and its options."""

import json
import zipfile
from pathlib import Path

import duckdb
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import feather, parquet
from scipy import io, sparse

FORMS = {}


def form(write):
    """Register a writer in FORMS."""
    FORMS[write.__name__] = write
    return write


def frames(edges, labels):
    return pd.DataFrame(edges, columns=["src", "dst"]), pd.DataFrame(
        {"id": range(len(labels)), "label": labels}
    )


def matrix(edges, labels):
    return sparse.csr_array((np.ones(len(edges)), edges.T), (len(labels),) * 2)


def network(edges, labels, graph_type=nx.DiGraph):
    graph = graph_type()
    graph.add_nodes_from(
        (f"p{node}", {"topic": label}) for node, label in enumerate(labels.tolist())
    )
    graph.add_edges_from((f"p{a}", f"p{b}") for a, b in edges)
    return graph


@form
def pandas_csv(edges, labels):
    pd.DataFrame(edges).to_csv("e.csv.gz")
    pd.Series(labels).to_csv("l.csv")
    return "e.csv.gz", {"labels": "l.csv"}


@form
def excel_unicode_text(edges, labels):
    for frame, name in zip(frames(edges, labels), ("e.txt", "l.txt"), strict=True):
        frame.to_csv(name, sep="\t", index=False, encoding="utf-16", lineterminator="\r\n")
    return "e.txt", {"labels": "l.txt"}


@form
def polars_files(edges, labels):
    edge_frame, node_frame = (pl.from_pandas(frame) for frame in frames(edges, labels))
    edge_frame.cast(pl.String).write_ipc("e.arrow")
    node_frame.cast(pl.String).cast({"label": pl.Categorical}).write_parquet("l.parquet")
    return "e.arrow", {"labels": "l.parquet"}


@form
def duckdb_hive(edges, labels):
    Path("g").mkdir()
    with duckdb.connect() as database:
        for frame, name in zip(frames(edges, labels), "en", strict=True):
            database.register(name, frame)
        database.sql(
            "COPY (SELECT *, src % 3 AS day FROM e) TO 'g/edges' (FORMAT parquet, PARTITION_BY day)"
        )
        database.sql("COPY n TO 'g/nodes' (FORMAT parquet, PARTITION_BY label)")
    Path("g/edges/_SUCCESS").touch()
    return "g", {}


@form
def parquet_uri(edges, labels):
    edge_frame, node_frame = frames(edges, labels)
    table = pa.table(
        {
            name: pa.array("n" + edge_frame[name].astype(str)).dictionary_encode()
            for name in edge_frame
        }
    )
    parquet.write_table(table, "e.parquet", row_group_size=len(edge_frame) // 3)
    node_frame.set_index("n" + node_frame.pop("id").astype(str).rename(None)).to_parquet(
        "l.parquet.gzip", compression="gzip"
    )
    return Path("e.parquet").absolute().as_uri(), {"labels": "l.parquet.gzip"}


@form
def feather_with_json_labels(edges, labels):
    feather.write_feather(frames(edges, labels)[0], "e.feather")
    Path("l.json").write_text(json.dumps(dict(enumerate(labels.tolist()))))
    return "e.feather", {"labels": "l.json"}


@form
def one_parquet_table(edges, labels):
    frames(edges, labels)[0].assign(
        src_label=labels[edges[:, 0]], dst_label=labels[edges[:, 1]]
    ).to_parquet("g.parquet")
    return "g.parquet", {}


@form
def npy_files(edges, labels):
    np.save("e.npy", np.asfortranarray(edges))
    np.save("l.npy", np.eye(labels.max() + 1)[labels])
    return "e.npy", {"labels": "l.npy"}


@form
def numpy_text(edges, labels):
    np.savetxt("e.txt", edges, header="src dst")
    np.savetxt("l.txt", labels)
    return "e.txt", {"labels": "l.txt"}


@form
def npz_edges(edges, labels):
    np.savez_compressed("g.npz", edges=edges, node_labels=labels, about=np.array({"a": 1}))
    return "g.npz", {}


@form
def npz_edge_index(edges, labels):
    np.savez("g.npz", edge_index=np.ascontiguousarray(edges.T), y=labels.astype(str))
    return "g.npz", {}


@form
def npz_csr(edges, labels):
    csr = matrix(edges, labels)
    np.savez(
        "g.npz",
        labels=labels,
        **{
            f"adj_matrix.{part}": getattr(csr, part)
            for part in ("data", "indices", "indptr", "shape")
        },
    )
    return "g.npz", {}


@form
def scipy_npz(edges, labels):
    sparse.save_npz("a.npz", matrix(edges, labels).tocsc())
    np.save("l.npy", labels)
    return "a.npz", {"labels": "l.npy"}


@form
def mat(edges, labels):
    io.savemat("g.mat", {"edge_index": edges.T, "label": labels}, do_compression=True)
    return "g.mat", {}


@form
def facebook100(edges, labels):
    info = np.ones((len(labels), 7), np.uint16)
    info[:, 1] = labels + 1
    io.savemat("g.mat", {"A": matrix(edges, labels), "local_info": info})
    return "g.mat", {}


@form
def matrix_market(edges, labels):
    io.mmwrite("g.mtx", matrix(edges, labels), symmetry="general")
    Path("l.txt").write_text("".join(f"{node} {label}\n" for node, label in enumerate(labels, 1)))
    return "g.mtx", {"labels": "l.txt"}


@form
def graphml(edges, labels):
    nx.write_graphml(network(edges, labels), "g.graphml")
    return "g.graphml", {}


@form
def gml(edges, labels):
    nx.write_gml(network(edges, labels), "g.gml")
    return "g.gml", {}


@form
def gexf(edges, labels):
    nx.write_gexf(network(edges, labels), "g.gexf")
    return "g.gexf", {}


@form
def node_link_json(edges, labels):
    Path("g.json").write_text(json.dumps(nx.node_link_data(network(edges, labels), edges="edges")))
    return "g.json", {}


@form
def networkx_edgelist(edges, labels):
    nx.write_edgelist(network(edges, labels), "g.edgelist")
    Path("l.txt").write_text("".join(f"p{node} {label}\n" for node, label in enumerate(labels)))
    return "g.edgelist", {"labels": "l.txt"}


@form
def workbook(edges, labels):
    with pd.ExcelWriter("g.xlsx", engine="openpyxl") as book:
        for frame, sheet in zip(frames(edges, labels)[::-1], ("Sheet1", "Sheet2"), strict=True):
            frame.to_excel(book, sheet_name=sheet, index=False, startcol=1)
    return "g.xlsx", {}


@form
def linqs(edges, labels):
    Path("g").mkdir()
    Path("g/g.cites").write_text("".join(f"{b + 9}\t{a + 9}\n" for a, b in edges))
    Path("g/g.content").write_text(
        "".join(f"{node + 9}\t0\t1\tTopic_{y}\n" for node, y in enumerate(labels))
    )
    return "g", {}


@form
def graphland(edges, labels):
    Path("g").mkdir()
    pd.DataFrame(edges, columns=["source", "target"]).to_csv("g/edgelist.csv", index=False)
    pd.DataFrame({"banned": labels * 1.0}).to_csv("g/targets.csv", index_label="node_id")
    for split in ("RL", "RH"):
        masks = pd.DataFrame(
            np.arange(len(labels))[:, None] % 3 == range(3), columns=["train", "val", "test"]
        )
        masks.to_csv(f"g/split_masks_{split}.csv", index_label="node_id")
    return "g", {}


@form
def geom_gcn(edges, labels):
    Path("g/raw").mkdir(parents=True)
    Path("g/raw/out1_graph_edges.txt").write_text(
        "node_id\tnode_id\n" + "".join(f"{a}\t{b}\n" for a, b in edges)
    )
    rows = (f"{node}\t0,1,0\t{label}\n" for node, label in reversed(list(enumerate(labels))))
    Path("g/raw/out1_node_feature_label.txt").write_text(
        "node_id\tfeature\tlabel\n" + "".join(rows)
    )
    return "g", {}


@form
def zipped_folder(edges, labels):
    with zipfile.ZipFile("g.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for frame, name in zip(frames(edges, labels), ("edges", "nodes"), strict=True):
            archive.writestr(f"my graph/{name}.csv", frame.to_csv(index=False))
    return "g.zip", {}


@form
def card(edges, labels):
    Path("sub").mkdir()
    for frame, name in zip(frames(edges, labels), ("a", "b"), strict=True):
        frame.assign(no=frame.iloc[:, 1]).to_csv(f"sub/{name}.csv", index=False)
    Path("sub/mine.yaml").write_text(
        "files:\n  edges: a.csv\n  labels: {path: b.csv}\nlabel_col: no\n"
    )
    return "sub/mine.yaml", {}


@form
def pyg_file(edges, labels):
    data, torch = pytest.importorskip("torch_geometric.data"), pytest.importorskip("torch")
    torch.save(data.Data(edge_index=torch.tensor(edges.T), y=torch.tensor(labels)), "g.pt")
    return "g.pt", {}
