"""Compare `signal` with `probe` on benchmarks that have features. It needs the pyg extra.

python benchmarks/signal_and_probe.py [NAME ...]

Each graph's `probe` scores are cached in benchmarks/data, since they take minutes.
"""

import json
import sys
from pathlib import Path

from scipy.stats import spearmanr

import graphaudit

CACHE = Path(__file__).parent / "data" / "probe"
# The models of `signal` were designed on these graphs, and on no others.
DESIGN = (
    *("cora", "citeseer", "actor", "texas", "chameleon", "minesweeper", "tolokers"),
    *("amazon-photo", "twitch-pt", "twitch-ru", "reed98", "chameleon-filtered", "wisconsin"),
)
HELD_OUT = (
    *("cornell", "cora-planetoid", "squirrel-filtered", "cora-ml", "twitch-tw", "twitch-en"),
    *("twitch-es", "twitch-fr", "twitch-de", "amherst41", "johns-hopkins55", "squirrel"),
    *("amazon-computers", "coauthor-cs", "coauthor-physics", "facebook"),
)


def probe_scores(name):
    """Return the test scores of the MLP, and of the GNN that is best on validation nodes."""
    file = CACHE / f"{name}.json"
    if not file.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        graphaudit.probe(name).save(file)
    models = json.loads(file.read_text())["models"]
    mlp = models.pop("MLP")
    return mlp["mean"], max(models.values(), key=lambda model: model["validation"])["mean"]


def compare(title, names):
    print(f"\n{title}\n\n| Graph | MLP | `features` | Best GNN | `all` | Answer |\n{'|---' * 6}|")
    rows = []
    for name in names:
        (mlp, gnn), result = probe_scores(name), graphaudit.signal(name)
        rows.append((mlp, result.scores["features"], gnn, result.scores["all"]))
        cells = " | ".join(f"{100 * score:.1f}" for score in rows[-1])
        print(f"| {name} | {cells} | {result.graph_helps} |", flush=True)
    if len(rows) > 2:
        gains = [(gnn - mlp, all_inputs - features) for mlp, features, gnn, all_inputs in rows]
        print(
            f"\nSpearman of the gains: {spearmanr(*zip(*gains, strict=True)).statistic:.2f}. "
            f"Within three points or above, of {len(rows)}: "
            f"`all` {sum(all_inputs > gnn - 0.03 for _, _, gnn, all_inputs in rows)}, "
            f"`features` {sum(features > mlp - 0.03 for mlp, features, _, _ in rows)}."
        )


if __name__ == "__main__":
    for title, names in (("Held out", HELD_OUT), ("Designed on", DESIGN)):
        compare(title, [name for name in names if name in (sys.argv[1:] or names)])
