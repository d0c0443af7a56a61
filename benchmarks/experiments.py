"""Rerun the papers' experiments at a reduced size, and draw their figures.

    python benchmarks/experiments.py [STUDY ...]

It needs the pyg and figures extras, and prints the tables of docs/experiments.md. A study whose
data cannot be fetched is named and left out.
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

MA_CORA = (1003, 2006, 3009, 4012, 6018, 8024, 10030, 12036, 16048, 20060, 24072)
GAMMAS = (0, 0.2, 0.4, 0.6, 0.8, 1)
CORRELATIONS = ("Spearman correlation with accuracy", "Study", "Graphs", "LI", "h_adj", "Published")
TALK = {"chameleon": "46.2 / 64.8 / 79.7", "squirrel": "28.8 / 53.4 / 75.3"}


def trained(graphs, models, runs):
    """For each graph: h_edge, h_adj, LI and each model's mean test score."""
    found = []
    for graph in graphs:
        stats, probe = (
            graphaudit.stats(graph),
            graphaudit.probe(graph, models=models, runs=runs, random_splits=True),
        )
        found.append(
            [stats.h_edge, stats.h_adj, stats.li_edge, *(probe.models[m].mean for m in models)]
        )
    return np.array(found).T


def save(figure, folder, name):
    figure.savefig(folder / f"{name}.png", dpi=110, bbox_inches="tight")


def correlate(folder, name, study, published, h_adj, li, accuracy):
    measured = (f"{spearmanr(values, accuracy).statistic:.2f}" for values in (li, h_adj))
    row(study, len(li), *measured, published)
    figure = Figure((4.6, 3.3), layout="constrained")
    axes = figure.add_subplot(
        xlabel="adjusted homophily", ylabel="label informativeness", title=study
    )
    figure.colorbar(axes.scatter(h_adj, li, c=100 * accuracy, s=28), label="test accuracy, %")
    save(figure, folder, name)


def block_models(folder, cora):
    """Every point of an even grid over (h_adj, LI) that the model can reach."""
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
    _, h_adj, li, sage, gcn = trained(graphs, ["GraphSAGE", "GCN"], 2)
    header(*CORRELATIONS)
    correlate(folder, "figure-3", "Block model, GraphSAGE", "0.93, 0.05", h_adj, li, sage)
    correlate(folder, "figure-6", "Block model, GCN", "0.76, 0.19", h_adj, li, gcn)


def with_added_edges(graph, k, gamma):
    scale = len(graph.edges) / 5278  # Cora's amounts, in proportion
    return graphaudit.synth("add-edges", graph, k=round(k * scale), gamma=gamma, seed=k)


def added_edges(folder, name, source, published):
    graph = graphaudit.load(source)
    graphs = (with_added_edges(graph, k, gamma) for k in MA_CORA for gamma in GAMMAS)
    _, h_adj, li, sage = trained(graphs, ["GraphSAGE"], 1)
    header(*CORRELATIONS)
    correlate(folder, name, f"Edges added to {source}, GraphSAGE", published, h_adj, li, sage)
    header("By the share of edges without a pattern", "Gamma", "LI", "h_adj", "Accuracy by K, %")
    for at, gamma in enumerate(GAMMAS):
        ours = slice(at, None, len(GAMMAS))
        found = (f"{spearmanr(values[ours], sage[ours]).statistic:.2f}" for values in (li, h_adj))
        row(gamma, *found, " ".join(f"{100 * score:.0f}" for score in sage[ours]))


def paper_settings(cora):
    """Whether the paper's width and steps change the accuracy at the corners of the Cora study."""
    header("GraphSAGE accuracy, %", "K", "Gamma", "Defaults", "--paper")
    for k, gamma in ((MA_CORA[3], 0), (MA_CORA[-1], 0), (MA_CORA[-1], 1)):
        graph = with_added_edges(cora, k, gamma)
        found = (graphaudit.probe(graph, models="SAGE", runs=1, paper=one) for one in (False, True))
        row(k, gamma, *(f"{100 * one.models['GraphSAGE'].mean:.1f}" for one in found))


def dir_gnn():
    header("Dir-GCN under --dir-gnn, %", "Graph", "Accuracy", "Talk: MLP / GCN / Dir-GNN")
    for name, own in (("chameleon", {}), ("squirrel", {"layers": 4, "learning_rate": 0.01})):
        for source in (name, f"{name}-filtered"):
            found = graphaudit.probe(source, models="Dir-GCN", dir_gnn=True, **own).models[
                "Dir-GCN"
            ]
            row(source, f"{100 * found.mean:.1f} ± {100 * found.spread:.1f}", TALK.get(source, ""))


def uniform_mixing(folder, cora):
    levels = np.linspace(0, 1, 21)
    graphs = (
        graphaudit.synth("uniform", homophily=h, features_from=cora, seed=at)
        for at, h in enumerate(levels)
    )
    h_edge, _, li, sage = trained(graphs, ["GraphSAGE"], 1)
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
        *(f"{100 * a:.1f}" for a in (sage[0], sage.min(), sage[-1])),
    )
    figure = Figure((6.4, 2.7), layout="constrained")
    for axes, values, title in zip(
        figure.subplots(1, 2),
        (100 * sage, li),
        ("GraphSAGE accuracy, %", "label informativeness"),
        strict=True,
    ):
        axes.plot(h_edge, values, marker="o", markersize=3)
        axes.set(xlabel="edge homophily", ylabel=title)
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
    for axes, reading in zip(
        figure.subplots(1, 2, sharey=True), ("published", "strict"), strict=True
    ):
        for kind in ("undirected", "directed"):
            values = np.array(
                [
                    [getattr(r.conventions[reading], f"h_eff_{kind}") for r in draws]
                    for draws in results
                ]
            )
            means[reading, kind] = values.mean(axis=1)
            axes.errorbar(
                levels,
                values.mean(axis=1),
                values.std(axis=1),
                marker="o",
                markersize=3,
                label=kind,
            )
        axes.set(xlabel="homophily of the model", title=f"{reading} reading")
    figure.axes[0].set_ylabel("effective homophily")
    figure.axes[0].legend(frameon=False)
    save(figure, folder, "attachment")
    header(
        "Effective homophily on attachment graphs", "Homophily", *(" ".join(key) for key in means)
    )
    for at in (0, 2, 5, 8):
        row(f"{levels[at]:.1f}", *(f"{values[at]:.2f}" for values in means.values()))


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
            TALK.get(probe.name, ""),
        )


def main(wanted):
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
    for name in wanted or studies:
        start = time.perf_counter()
        try:
            studies[name]()
        except graphaudit.GraphAuditError as error:
            print(f"{name} was not run: {error.message}")
        print(f"\n{name} took {(time.perf_counter() - start) / 60:.0f} minutes.")


if __name__ == "__main__":
    main(sys.argv[1:])
