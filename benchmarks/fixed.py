"""Compare `signal` before and after `fix`, on the two benchmarks with duplicate nodes.

    python benchmarks/fixed.py

This prints a table of docs/audit.md.
"""

import tempfile

from timing import header, row

import graphaudit

header("Before and after", "Graph", "Nodes", "`features`", "`all`", "Gain")
for name in ("chameleon", "squirrel"):
    with tempfile.TemporaryDirectory() as folder:
        graphaudit.fix(name, folder)
        versions = {name: name, "after `fix`": folder, f"{name}-filtered": f"{name}-filtered"}
        for version, source in versions.items():
            result = graphaudit.signal(source)
            low, high = result.gain_interval
            scores = (f"{100 * result.scores[model]:.1f}" for model in ("features", "all"))
            gain = f"{100 * result.gain:.1f} ± {50 * (high - low):.1f}"
            row(version, graphaudit.stats(source).nodes, *scores, gain)
