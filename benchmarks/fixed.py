"""What `fix` does to the two benchmarks that leak.

    python benchmarks/fixed.py

prints a table of docs/audit.md.
"""

import tempfile

from timing import header, row

import graphaudit

header("Before and after", "Graph", "Nodes", "`features`", "`all`", "Gain")
for name in ("chameleon", "squirrel"):
    with tempfile.TemporaryDirectory() as folder:
        graphaudit.fix(name, folder)
        versions = {name: name, "after `fix`": folder, f"{name}-filtered": f"{name}-filtered"}
        for title, source in versions.items():
            found = graphaudit.signal(source)
            low, high = found.gain_interval
            scores = (f"{100 * found.scores[rung]:.1f}" for rung in ("features", "all"))
            gain = f"{100 * found.gain:.1f} ± {50 * (high - low):.1f}"
            row(title, graphaudit.stats(source).nodes, *scores, gain)
