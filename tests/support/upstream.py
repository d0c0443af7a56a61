"""Small files in the layout that each benchmark's host uses."""

import gzip
import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import io as scipy_io
from scipy import sparse

NODES = 20
EDGES = np.array([(a, (a + step) % NODES) for a in range(NODES) for step in (1, 2, 5)])
LABELS = np.arange(NODES) // 2 % 2
YEARS = 2000 + np.arange(NODES)
QUINTILES = np.arange(NODES) // 4
SPECIES = np.resize([3702, 4932, 6239, 7227, 7955, 9606, 10090, 511145], NODES)
FEATURES = np.random.default_rng(0).random((NODES, 3), np.float32).round(3)
PARTS = {"train": np.arange(10), "valid": np.arange(10, 15), "test": np.arange(15, 20)}
CSR = sparse.csr_array((np.ones(len(EDGES)), EDGES.T))


def saved(save, *arguments, **keywords):
    """Return the bytes that `save` writes."""
    save(buffer := io.BytesIO(), *arguments, **keywords)
    return buffer.getvalue()


def rows(values, delimiter=",", header=None):
    """Return rows as the bytes of a delimited text file."""
    lines = [delimiter.join(map(str, np.atleast_1d(row))) for row in values]
    return "".join(f"{line}\n" for line in ([header, *lines] if header else lines)).encode()


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def csr(prefix):
    return {prefix + part: getattr(CSR, part) for part in ("data", "indices", "indptr", "shape")}


def ogb_members(folder):
    """Lay out files as in nodeproppred/master.csv and io/read_graph_raw.py in ogb 1.3.6."""
    split = {"products": "sales_ranking", "proteins": "species"}.get(folder, "time")
    members = {
        f"split/{split}/{part}.csv.gz": gzip.compress(rows(nodes)) for part, nodes in PARTS.items()
    }
    if folder == "papers100M-bin":
        sizes = {"num_nodes_list": [NODES], "num_edges_list": [len(EDGES)]}
        members["raw/data.npz"] = saved(
            np.savez_compressed,
            edge_index=np.ascontiguousarray(EDGES.T),
            node_feat=FEATURES,
            node_year=YEARS[:, None],
            **sizes,
        )
        members["raw/node-label.npz"] = saved(
            np.savez_compressed, node_label=np.where(np.arange(NODES) < 3, np.nan, LABELS)[:, None]
        )
    else:
        tables = {
            "edge": EDGES,
            "node-label": LABELS,
            "num-node-list": [NODES],
            "num-edge-list": [len(EDGES)],
        }
        if folder == "proteins":
            tasks = np.random.default_rng(0).integers(2, size=(NODES, 112))
            edge_features = np.full((len(EDGES), 8), 0.5)
            tables |= {"node-label": tasks, "species": SPECIES, "edge-feat": edge_features}
        else:
            tables["node-feat"] = FEATURES
        if folder == "arxiv":
            tables["node_year"] = YEARS
        members |= {
            f"raw/{name}.csv.gz": gzip.compress(rows(values)) for name, values in tables.items()
        }
    return {
        f"{folder}/{name}": content
        for name, content in (members | {"RELEASE_v1.txt": b"v1"}).items()
    }


WRITES = np.column_stack([np.arange(2 * NODES) // 3, np.arange(2 * NODES) % NODES])


def ogb_mag():
    """Return a heterogeneous graph's files, as io/read_graph_raw.py of ogb 1.3.6 reads them."""
    edges = {
        "author___writes___paper": WRITES,
        "paper___cites___paper": EDGES,
        "author___affiliated_with___institution": np.column_stack([range(14), np.arange(14) % 3]),
    }
    tables = {
        "raw/num-node-dict": rows([(14, 3, NODES)], header="author,institution,paper"),
        "raw/nodetype-has-label": rows([(False, False, True)], header="author,institution,paper"),
        "raw/triplet-type-list": rows([name.split("___") for name in edges]),
        "raw/node-label/paper/node-label": rows(LABELS),
        "raw/node-feat/paper/node-feat": rows(FEATURES),
        "raw/node-feat/paper/node_year": rows(YEARS),
        **{f"split/time/paper/{part}": rows(nodes) for part, nodes in PARTS.items()},
    }
    for name, pairs in edges.items():
        tables[f"raw/relations/{name}/edge"] = rows(pairs)
        tables[f"raw/relations/{name}/num-edge-list"] = rows([len(pairs)])
    return {f"mag/{name}.csv.gz": gzip.compress(content) for name, content in tables.items()}


def fraud_mat(relations, labels):
    """Return a .mat file as data/fraud.py of DGL reads it."""
    both = sparse.csc_array(CSR + CSR.T)
    both.resize((len(labels),) * 2)
    content = {"homo": both, "label": labels[None], "features": both[:, :3]}
    return saved(scipy_io.savemat, content | {f"net_{name}": both for name in relations})


def elliptic():
    """Return the edges, classes and features as PyG's EllipticBitcoinDataset reads them."""
    ids, classes = 230_000_000 + 7 * np.arange(NODES), ["unknown", *(LABELS[1:] + 1)]
    tables = {
        "edgelist": rows(ids[EDGES], header="txId1,txId2"),
        "classes": rows(zip(ids, classes, strict=True), header="txId,class"),
        "features": "".join(
            f"{ids[index]},{34 + index % 2},{','.join(map(str, row))}\n"
            for index, row in enumerate(FEATURES)
        ),
    }
    return [zipped({f"elliptic_txs_{name}.csv": content}) for name, content in tables.items()]


def twitter_hate():
    """Return files in which nodes 0 to 19 are annotated, 20 is not, and 21 and 22 link via 20."""
    words = [*np.array(["normal", "hateful"])[LABELS], "other", "normal", "normal"]
    return {
        "users.edges": rows([*EDGES, (0, 20), (20, 21), (21, 22)], " "),
        "users_neighborhood_anon.csv": rows(
            [(n, word, "False", 0.5) for n, word in enumerate(words)],
            header="user_id,hate,hate_neigh,betweenness",
        ),
    }


def files_of(name):
    """Return a benchmark's files in the order of its card, and the expected labels."""
    masks = {
        f"{part}_masks": np.isin(range(NODES), nodes)[None]
        for part, nodes in zip(("train", "val", "test"), PARTS.values(), strict=True)
    }
    if name in ("cora-full", "citeseer-full", "dblp"):
        return [
            saved(np.savez, labels=LABELS, idx_to_node=np.array({0: "a"}), **csr("adj_"))
        ], LABELS
    if name in ("roman-empire", "roman-empire-directed", "amazon-ratings", "questions"):
        return [
            saved(np.savez, edges=EDGES, node_labels=LABELS, node_features=FEATURES, **masks)
        ], LABELS
    if name == "twitch-gamers":
        nodes = [
            (9, LABELS[n], 1, "2016-02-16", "2018-10-12", n, 0, "EN", 1)
            for n in reversed(range(NODES))
        ]
        header = "views,mature,life_time,created_at,updated_at,numeric_id,"
        header += "dead_account,language,affiliate"
        return [
            zipped(
                {
                    "large_twitch_edges.csv": rows(EDGES, header="numeric_id_1,numeric_id_2"),
                    "large_twitch_features.csv": rows(nodes, header=header),
                    "README.txt": "x",
                }
            )
        ], LABELS
    if name in ("ogbn-arxiv", "arxiv-year", "ogbn-products"):
        return [
            zipped(ogb_members("products" if "products" in name else "arxiv"))
        ], QUINTILES if "year" in name else LABELS
    if name == "ogbn-papers100M":
        return [zipped(ogb_members("papers100M-bin"))], np.where(np.arange(NODES) < 3, -1, LABELS)
    if name == "genius":
        return [
            saved(scipy_io.savemat, {"edge_index": EDGES.T, "node_feat": FEATURES, "label": LABELS})
        ], LABELS
    if name == "snap-patents":
        return [
            saved(
                scipy_io.savemat,
                {
                    "edge_index": EDGES.T,
                    "node_feat": sparse.csc_array(FEATURES),
                    "num_nodes": NODES,
                    "years": YEARS,
                },
            )
        ], QUINTILES
    if name == "penn94":
        gender = np.where(np.arange(NODES) == 0, 0, LABELS + 1)
        return [
            saved(
                scipy_io.savemat,
                {"A": CSR + CSR.T, "local_info": np.tile(gender[:, None], 7).astype(np.uint16)},
            )
        ], gender - 1
    if name == "pokec":
        profiles = [
            (
                n + 1,
                1,
                14,
                LABELS[n] if n else "null",
                "zilinsky kraj, zilina",
                '"a 5 cm' if n % 3 else "null",
                "",
            )
            for n in range(NODES)
        ]
        return [
            gzip.compress(rows(EDGES + 1, "\t")),
            gzip.compress(rows(profiles, "\t")),
        ], np.append(-1, LABELS[1:])
    if name == "wiki":
        torch = pytest.importorskip("torch")
        return [
            saved(lambda file, array: torch.save(torch.tensor(array), file), array)
            for array in (EDGES + 1, np.append(0, LABELS))
        ], LABELS
    if name == "flickr":
        return [
            saved(np.savez, **csr("")),
            json.dumps(dict(enumerate(LABELS.tolist()))).encode(),
        ], LABELS
    if name == "wikics":
        links = [EDGES[EDGES[:, 0] == n, 1].tolist() for n in range(NODES)]
        content = {
            "features": FEATURES.tolist(),
            "labels": LABELS.tolist(),
            "links": links,
            "train_masks": masks["train_masks"].tolist() * 3,
            "val_masks": masks["val_masks"].tolist() * 3,
            "test_mask": masks["test_masks"][0].tolist(),
        }
        return [json.dumps(content).encode()], LABELS
    assert name == "email-eu-core"
    return [gzip.compress(rows(EDGES, " ")), gzip.compress(rows(enumerate(LABELS), " "))], LABELS


def graphland(name):
    """Return files in which node 0 has no target, and each split holds out another fifth."""
    nodes = np.arange(NODES)

    def table(**columns):
        return pd.DataFrame(columns).rename_axis("node_id").to_csv().encode()

    files = {
        "info.yaml": b"target_name: goal\nnumerical_features_names: [size, part]\n"
        b"fraction_features_names: [part]\ncategorical_features_names: [kind]\n",
        "edgelist.csv": pd.DataFrame(EDGES, columns=["source", "target"])
        .to_csv(index=False)
        .encode(),
        "features.csv": table(size=nodes * 1.5, part=nodes % 4 / 4, kind=nodes % 5),
        "targets.csv": table(goal=np.where(nodes > 0, LABELS, np.nan)),
    }
    for index, split in enumerate(("RH", "RL", "TH")):
        part = (nodes + index) % 5
        files[f"split_masks_{split}.csv"] = table(train=part > 1, val=part == 1, test=part == 0)
    return {f"{name}/{file}": content for file, content in files.items()}
