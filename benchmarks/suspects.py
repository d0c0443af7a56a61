"""F1 of `suspects` beside cleanlab, with a tenth of the labels flipped.

    pip install cleanlab torch torch-geometric scikit-learn
    python benchmarks/suspects.py

prints the table of docs/audit.md. cleanlab gets probabilities that are held out in five folds.
"""

from dataclasses import replace

import numpy as np
import torch
from cleanlab.filter import find_label_issues
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from torch_geometric.nn.conv.gcn_conv import gcn_norm

import graphaudit

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def by_gcn(graph, x, y):
    """Two layers of width 64, for 100 steps."""
    low, high = graph.edges.pairs()
    ends, weights = gcn_norm(torch.tensor(np.array([[*low, *high], [*high, *low]])), None, len(y))
    mean = torch.sparse_coo_tensor(ends, weights).to_sparse_csr()
    passed, labels = mean @ torch.tensor(x.toarray()), torch.tensor(y)
    found = np.zeros((len(y), y.max() + 1))
    for train, held in FOLDS.split(y, y):
        torch.manual_seed(0)
        layers = torch.nn.Linear(x.shape[1], 64), torch.nn.ReLU(), torch.nn.Dropout()
        model = torch.nn.Sequential(*layers, torch.nn.Linear(64, found.shape[1]))
        optimiser = torch.optim.Adam(model.parameters(), 0.01, weight_decay=5e-4)
        for _ in range(100):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(
                (mean @ model(passed))[train], labels[train]
            ).backward()
            optimiser.step()
        found[held] = (mean @ model.eval()(passed)).softmax(1).detach().numpy()[held]
    return found


print("| Graph | Noise | `suspects` | cleanlab, features | cleanlab, GCN |\n|---|---|---|---|---|")
for name in ("cora", "cora-ml", "amazon-photo"):
    graph = graphaudit.load(name)
    x, classes = sparse.csr_array(graph.features()), len(graph.classes)
    for noise in ("uniform", "pairwise"):
        random, y = np.random.default_rng(1), graph.labels.astype(np.int64)
        flipped = random.permutation(len(y))[: len(y) // 10]
        steps = random.integers(1, classes, len(flipped)) if noise == "uniform" else 1
        y[flipped] = (y[flipped] + steps) % classes
        linear = cross_val_predict(LogisticRegression(), x, y, cv=FOLDS, method="predict_proba")
        lists = [graphaudit.suspects(replace(graph, labels=y)).nodes]
        lists += [
            find_label_issues(y, p, n_jobs=1).nonzero()[0] for p in (linear, by_gcn(graph, x, y))
        ]
        scores = (2 * np.isin(one, flipped).sum() / (len(one) + len(flipped)) for one in lists)
        print(f"| {name} | {noise} |", " | ".join(f"{f1:.2f}" for f1 in scores), "|", flush=True)
