"""Measure how often `suspects` flags nodes on exact labels, and its F1 on flipped labels.

    python benchmarks/suspects.py exact
    python benchmarks/suspects.py flipped
    pip install cleanlab torch torch-geometric scikit-learn
    python benchmarks/suspects.py cleanlab

These commands print the tables of docs/audit.md. cleanlab gets 5-fold out-of-fold probabilities.
"""

import argparse

import numpy as np
from label_graphs import GENERATORS, generated
from msgspec import structs
from scipy import sparse

import graphaudit

SIZES = (60, 120, 200, 600, 2000)
EXACT_BENCHMARKS = ("airports-brazil", "airports-europe", "airports-usa", "minesweeper")


def flip(graph, noise="uniform"):
    """Return the graph with a tenth of its labels flipped, and the flipped nodes."""
    random, y, classes = np.random.default_rng(1), graph.labels.astype(np.int64), len(graph.classes)
    flipped = random.permutation(len(y))[: len(y) // 10]
    steps = random.integers(1, classes, len(flipped)) if noise == "uniform" else 1
    y[flipped] = (y[flipped] + steps) % classes
    return graph.with_target(structs.replace(graph.target, labels=y)), flipped


def print_flagging_rates(seeds, *, flipped):
    """Print, for each generator and size, the number of graphs in which any node is flagged."""
    print("| Generator |", " | ".join(map(str, SIZES)), "|\n" + "|---" * (len(SIZES) + 1) + "|")
    totals = np.zeros(len(SIZES), int)
    for name in GENERATORS:
        counts = []
        for size in SIZES:
            graphs = (generated(name, size, seed) for seed in range(seeds))
            graphs = (flip(graph)[0] if flipped else graph for graph in graphs)
            counts.append(sum(len(graphaudit.suspects(graph)) > 0 for graph in graphs))
        totals += counts
        print(f"| {name} |", " | ".join(map(str, counts)), "|", flush=True)
    print(f"| All {seeds * len(GENERATORS)} |", " | ".join(map(str, totals)), "|")


def gcn_probabilities(graph, x, y, folds):
    """Return out-of-fold probabilities from a two-layer GCN of width 64, trained for 100 steps."""
    import torch
    from torch_geometric.nn.conv.gcn_conv import gcn_norm

    low, high = graph.edges.pairs()
    edge_index, weights = gcn_norm(
        torch.tensor(np.array([[*low, *high], [*high, *low]])), None, len(y)
    )
    adjacency = torch.sparse_coo_tensor(edge_index, weights).to_sparse_csr()
    propagated, labels = adjacency @ torch.tensor(x.toarray()), torch.tensor(y)
    probabilities = np.zeros((len(y), y.max() + 1))
    for train, held_out in folds.split(y, y):
        torch.manual_seed(0)
        layers = torch.nn.Linear(x.shape[1], 64), torch.nn.ReLU(), torch.nn.Dropout()
        model = torch.nn.Sequential(*layers, torch.nn.Linear(64, probabilities.shape[1]))
        optimiser = torch.optim.Adam(model.parameters(), 0.01, weight_decay=5e-4)
        for _ in range(100):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(
                (adjacency @ model(propagated))[train], labels[train]
            ).backward()
            optimiser.step()
        probabilities[held_out] = (
            (adjacency @ model.eval()(propagated)).softmax(1).detach().numpy()[held_out]
        )
    return probabilities


def cleanlab_issues(graph):
    """Return the nodes that cleanlab flags, given logistic regression and given a GCN."""
    from cleanlab.filter import find_label_issues
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    x, y = sparse.csr_array(graph.features()), graph.labels
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    linear = cross_val_predict(LogisticRegression(), x, y, cv=folds, method="predict_proba")
    probabilities = linear, gcn_probabilities(graph, x, y, folds)
    return [find_label_issues(y, p, n_jobs=1).nonzero()[0] for p in probabilities]


def print_f1(*, cleanlab):
    header = ["Graph", "Noise", "`suspects`"]
    header += ["cleanlab, features", "cleanlab, GCN"] if cleanlab else []
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for name in ("cora", "cora-ml", "amazon-photo"):
        for noise in ("uniform", "pairwise"):
            graph, flipped = flip(graphaudit.load(name), noise)
            lists = [
                graphaudit.suspects(graph).nodes,
                *(cleanlab_issues(graph) if cleanlab else []),
            ]
            f1 = (
                2 * np.isin(flagged, flipped).sum() / (len(flagged) + len(flipped))
                for flagged in lists
            )
            print(f"| {name} | {noise} |", " | ".join(f"{x:.2f}" for x in f1), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", choices=["exact", "flipped", "cleanlab"])
    parser.add_argument("--seeds", type=int, default=4, help="graphs of each generator and size")
    arguments = parser.parse_args()
    if arguments.table == "exact":
        for name in EXACT_BENCHMARKS:
            print(f"{name}: {graphaudit.suspects(name).summary}", flush=True)
    else:
        print_f1(cleanlab=arguments.table == "cleanlab")
    if arguments.table != "cleanlab":
        print_flagging_rates(arguments.seeds, flipped=arguments.table == "flipped")
