"""Print the score of `signal`'s model `all` beside those of published tuned GNNs.

python benchmarks/published.py [NAME ...]

The published scores are the best of the tuned GCN, GraphSAGE and GAT in medium_graph/README.md of
https://github.com/LUOyk1999/tunedGNN (commit 23f9604). Its run_gnn.sh gives the splits.
"""

import sys
from typing import NamedTuple

import graphaudit


class Published(NamedTuple):
    model: str
    score: float  # in percent
    runs: int  # how many of the dataset's splits `signal` uses
    splits: str  # how those compare with the published ones


PUBLISHED = {
    "minesweeper": Published("GCN", 97.86, 3, "The same three"),
    "chameleon-filtered": Published("GCN", 46.29, 10, "The same ten"),
    "squirrel-filtered": Published("GCN", 45.01, 10, "The same ten"),
    "cora-planetoid": Published("GCN", 85.10, 1, "Another of the same sizes"),
    "amazon-photo": Published("GraphSAGE", 96.78, 3, "50% for training, against 60%"),
}


def main(names):
    print("| Graph | `all` | Tuned GNN | Difference | `signal`'s splits |\n|---|---|---|---|---|")
    for name in names:
        published = PUBLISHED[name]
        score = 100 * graphaudit.signal(name, runs=published.runs).scores["all"]
        print(
            f"| {name} | {score:.1f} | {published.score:.1f} ({published.model}) | "
            f"{score - published.score:+.1f} | {published.splits} |",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:] or PUBLISHED)
