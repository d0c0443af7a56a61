"""Compare `signal`'s graph-free baseline with LightGBM and TF-IDF logistic regression.

    pip install lightgbm
    python benchmarks/baselines.py cora tolokers

All three use the same splits, and are tuned on the validation nodes. The scores are ROC AUC for two
classes, and otherwise accuracy. Logistic regression gets standardised columns if the features are
not counts.
"""

import argparse

import lightgbm
import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import graphaudit
from graphaudit.learn import metrics, plan, splitting
from graphaudit.learn.canonical import canonical_form


def score(graph, model, x, nodes):
    """Return a fitted classifier's score on some nodes, in points."""
    probabilities = np.zeros((len(nodes), len(graph.classes)))
    probabilities[:, model.classes_] = model.predict_proba(x[nodes])
    metric = metrics.roc_auc if len(graph.classes) == 2 else metrics.accuracy
    return 100 * metric(probabilities, graph.labels[nodes]).value


def boosted_trees(graph, x, split):
    """Return the test score of LightGBM with its defaults and early stopping."""
    train, validation, y = split.train, split.validation, graph.labels
    validation = validation[np.isin(y[validation], y[train])]
    model = lightgbm.LGBMClassifier(n_estimators=500, n_jobs=1, verbose=-1)
    stopping = lightgbm.early_stopping(20, verbose=False)
    model.fit(x[train], y[train], eval_set=[(x[validation], y[validation])], callbacks=[stopping])
    return score(graph, model, x, split.test)


def logistic_regression(graph, x, split):
    """Return the test score of the logistic regression with the best validation score."""
    is_counts = x.min() >= 0 and 2 * (x != 0).sum() < np.prod(x.shape)
    scaler = TfidfTransformer() if is_counts else StandardScaler(with_mean=not sparse.issparse(x))
    x = scaler.fit(x[split.train]).transform(x)
    models = [
        LogisticRegression(C=c, max_iter=300).fit(x[split.train], graph.labels[split.train])
        for c in (1, 10, 100)
    ]
    best = max(models, key=lambda model: score(graph, model, x, split.validation))
    return score(graph, best, x, split.test)


def print_row(name, runs):
    """Print the three mean scores on one benchmark, and the lead over the better peer."""
    loaded = graphaudit.load(name)
    ours = 100 * graphaudit.signal(loaded, runs=runs).scores["features"]
    graph = canonical_form(loaded).graph
    splits, _ = splitting.choose_splits(graph, plan.Training(runs=runs), repeat=False)
    x = graph.features()
    peers = [
        np.mean([peer(graph, x, split) for split in splits])
        for peer in (boosted_trees, logistic_regression)
    ]
    cells = " | ".join(f"{value:.1f}" for value in (ours, *peers))
    print(f"| {name} | {cells} | {ours - max(peers):+.1f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("benchmarks", nargs="+")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    print("| Benchmark | `features` | LightGBM | Logistic regression | Lead |\n" + "|---" * 5 + "|")
    with threadpool_limits(1):
        for name in arguments.benchmarks:
            print_row(name, arguments.runs)


if __name__ == "__main__":
    main()
