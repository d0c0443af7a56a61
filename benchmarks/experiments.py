"""Rerun the papers' experiments at a reduced size, and draw their figures.

    python benchmarks/experiments.py [STUDY ...]

It needs the pyg and figures extras, and prints the tables of docs/experiments.md. A study whose
data cannot be fetched is reported and skipped.
"""

import sys
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import spearmanr
from timing import header, row

import graphaudit
from graphaudit.generators.models import informativeness_range

# The numbers of edges that Ma et al. add to Cora.
ADDED_EDGE_COUNTS = (1003, 2006, 3009, 4012, 6018, 8024, 10030, 12036, 16048, 20060, 24072)
GAMMAS = (0, 0.2, 0.4, 0.6, 0.8, 1)
CORRELATIONS = ("Spearman correlation with accuracy", "Study", "Graphs", "LI", "h_adj", "Published")
# The accuracies of MLP, GCN and Dir-GNN that the talk on Dir-GNN reports.
TALK_ACCURACIES = {"chameleon": "46.2 / 64.8 / 79.7", "squirrel": "28.8 / 53.4 / 75.3"}


def measure_and_train(graphs, models, runs):
    """Return arrays over the graphs: h_edge, h_adj, LI and each model's mean test score."""
    rows = []
    for graph in graphs:
        stats, probe = (
            graphaudit.stats(graph),
            graphaudit.probe(graph, models=models, runs=runs, random_splits=True),
        )
        rows.append(
            [stats.h_edge, stats.h_adj, stats.li_edge, *(probe.models[m].mean for m in models)]
        )
    return np.array(rows).T


def save(figure, folder, name):
    figure.savefig(folder / f"{name}.png", dpi=110, bbox_inches="tight")


def report_correlation(folder, name, study, published, h_adj, li, accuracy):
    """Print the Spearman correlations of LI and h_adj with accuracy, and save the scatter plot."""
    measured = (f"{spearmanr(values, accuracy).statistic:.2f}" for values in (li, h_adj))
    row(study, len(li), *measured, published)
    figure = Figure((4.6, 3.3), layout="constrained")
    axes = figure.add_subplot(
        xlabel="adjusted homophily", ylabel="label informativeness", title=study
    )
    figure.colorbar(axes.scatter(h_adj, li, c=100 * accuracy, s=28), label="test accuracy, %")
    save(figure, folder, name)


def block_models(folder, cora):
    """Train on block models at every feasible point of an even grid over (h_adj, LI)."""
    grid = [(h, li) for h in np.arange(-0.32, 1, 0.08) for li in np.arange(0.01, 1, 0.06)]
    settings = [
        (h, li)
        for h, li in grid
        if informativeness_range(h)[0] <= li <= informativeness_range(h)[1]
    ]
    graphs = (
        graphaudit.synth("sbm", h_adj=h, li=li, features_from=cora, seed=seed)
        for seed, (h, li) in enumerate(settings)
    )
    _, h_adj, li, sage, gcn = measure_and_train(graphs, ["GraphSAGE", "GCN"], 2)
    header(*CORRELATIONS)
    report_correlation(folder, "figure-3", "Block model, GraphSAGE", "0.93, 0.05", h_adj, li, sage)
    report_correlation(folder, "figure-6", "Block model, GCN", "0.76, 0.19", h_adj, li, gcn)


def with_added_edges(graph, k, gamma):
    scale = len(graph.edges) / 5278  # in proportion to Cora's number of edges
    return graphaudit.synth("add-edges", graph, k=round(k * scale), gamma=gamma, seed=k)


def added_edges(folder, name, source, published):
    graph = graphaudit.load(source)
    graphs = (with_added_edges(graph, k, gamma) for k in ADDED_EDGE_COUNTS for gamma in GAMMAS)
    _, h_adj, li, sage = measure_and_train(graphs, ["GraphSAGE"], 1)
    header(*CORRELATIONS)
    report_correlation(
        folder, name, f"Edges added to {source}, GraphSAGE", published, h_adj, li, sage
    )
    header("By the share of edges without a pattern", "Gamma", "LI", "h_adj", "Accuracy by K, %")
    for index, gamma in enumerate(GAMMAS):
        subset = slice(index, None, len(GAMMAS))
        correlations = (
            f"{spearmanr(values[subset], sage[subset]).statistic:.2f}" for values in (li, h_adj)
        )
        row(gamma, *correlations, " ".join(f"{100 * score:.0f}" for score in sage[subset]))


def paper_settings(cora):
    """Test whether the paper's width and steps change the accuracy in the Cora study."""
    header("GraphSAGE accuracy, %", "K", "Gamma", "Defaults", "--paper")
    for k, gamma in (
        (ADDED_EDGE_COUNTS[3], 0),
        (ADDED_EDGE_COUNTS[-1], 0),
        (ADDED_EDGE_COUNTS[-1], 1),
    ):
        graph = with_added_edges(cora, k, gamma)
        results = (
            graphaudit.probe(graph, models="SAGE", runs=1, paper=paper) for paper in (False, True)
        )
        row(k, gamma, *(f"{100 * result.models['GraphSAGE'].mean:.1f}" for result in results))


def dir_gnn():
    header("Dir-GCN under --dir-gnn, %", "Graph", "Accuracy", "Talk: MLP / GCN / Dir-GNN")
    for name, settings in (("chameleon", {}), ("squirrel", {"layers": 4, "learning_rate": 0.01})):
        for source in (name, f"{name}-filtered"):
            result = graphaudit.probe(source, models="Dir-GCN", dir_gnn=True, **settings).models[
                "Dir-GCN"
            ]
            row(
                source,
                f"{100 * result.mean:.1f} ± {100 * result.spread:.1f}",
                TALK_ACCURACIES.get(source, ""),
            )


def uniform_mixing(folder, cora):
    levels = np.linspace(0, 1, 21)
    graphs = (
        graphaudit.synth("uniform", homophily=h, features_from=cora, seed=seed)
        for seed, h in enumerate(levels)
    )
    h_edge, _, li, sage = measure_and_train(graphs, ["GraphSAGE"], 1)
    header(
        "Uniform mixing",
        "Least LI at h_edge",
        "Least accuracy at h_edge",
        "Accuracy at 0",
        "Least accuracy",
        "Accuracy at 1",
    )
    row(
        f"{h_edge[li.argmin()]:.2f}",
        f"{h_edge[sage.argmin()]:.2f}",
        *(f"{100 * accuracy:.1f}" for accuracy in (sage[0], sage.min(), sage[-1])),
    )
    figure = Figure((6.4, 2.7), layout="constrained")
    for axes, values, ylabel in zip(
        figure.subplots(1, 2),
        (100 * sage, li),
        ("GraphSAGE accuracy, %", "label informativeness"),
        strict=True,
    ):
        axes.plot(h_edge, values, marker="o", markersize=3)
        axes.set(xlabel="edge homophily", ylabel=ylabel)
    save(figure, folder, "figure-5")


def attachment(folder):
    levels = np.linspace(0, 1, 11)
    results = [
        [
            graphaudit.directed(graphaudit.synth("attachment", homophily=h, seed=seed))
            for seed in range(10)
        ]
        for h in levels
    ]
    figure, means = Figure((7, 2.9), layout="constrained"), {}
    for axes, convention in zip(
        figure.subplots(1, 2, sharey=True), ("published", "strict"), strict=True
    ):
        for direction in ("undirected", "directed"):
            values = np.array(
                [
                    [getattr(draw.conventions[convention], f"h_eff_{direction}") for draw in draws]
                    for draws in results
                ]
            )
            means[convention, direction] = values.mean(axis=1)
            axes.errorbar(
                levels,
                values.mean(axis=1),
                values.std(axis=1),
                marker="o",
                markersize=3,
                label=direction,
            )
        axes.set(xlabel="homophily of the model", title=f"{convention} convention")
    figure.axes[0].set_ylabel("effective homophily")
    figure.axes[0].legend(frameon=False)
    save(figure, folder, "attachment")
    header(
        "Effective homophily on attachment graphs", "Homophily", *(" ".join(key) for key in means)
    )
    for level in (0, 2, 5, 8):
        row(f"{levels[level]:.1f}", *(f"{values[level]:.2f}" for values in means.values()))


def direction():
    models = ["MLP", "GCN", "GraphSAGE", "Dir-GCN", "Dir-SAGE"]
    header("Test accuracy, %", "Graph", *models, "Talk: MLP / GCN / Dir-GNN")
    for source in (
        graphaudit.synth("in-out"),
        "chameleon",
        "chameleon-filtered",
        "squirrel",
        "squirrel-filtered",
    ):
        try:
            probe = graphaudit.probe(source)
        except graphaudit.GraphAuditError:
            row(source, *"-" * len(models), "not run, as it could not be fetched")
            continue
        scores = ([100 * run.accuracy for run in probe.models[model].runs] for model in models)
        row(
            probe.name,
            *(f"{np.mean(s):.1f} ± {np.std(s, ddof=1):.1f}" for s in scores),
            TALK_ACCURACIES.get(probe.name, ""),
        )


def main(names):
    cora, folder = graphaudit.load("cora"), Path(__file__).parent.parent / "docs" / "images"
    studies = {
        "blocks": lambda: block_models(folder, cora),
        "cora": lambda: added_edges(folder, "figure-4", "cora", "0.78, -0.24"),
        "citeseer": lambda: added_edges(folder, "figure-7", "citeseer", "0.51, -0.54"),
        "paper-settings": lambda: paper_settings(cora),
        "uniform": lambda: uniform_mixing(folder, cora),
        "attachment": lambda: attachment(folder),
        "direction": direction,
        "dir-gnn": dir_gnn,
    }
    for name in names or studies:
        start = time.perf_counter()
        try:
            studies[name]()
        except graphaudit.GraphAuditError as error:
            print(f"{name} was not run: {error.message}")
        print(f"\n{name} took {(time.perf_counter() - start) / 60:.0f} minutes.")


if __name__ == "__main__":
    main(sys.argv[1:])
