"""What `check` finds in each benchmark at hand, and what `fix` does to the two that leak.

    python benchmarks/findings.py

prints two tables of docs/audit.md.
"""

import tempfile

from timing import header, row

import graphaudit

names = [entry["name"] for entry in graphaudit.benchmarks().to_dict() if entry["at_hand"]]
header("Findings", "Benchmark", "Errors", "Warnings")
for check in graphaudit.check_table(names, offline=True):
    rules = (
        dict.fromkeys(one.rule for one in check.findings if one.severity == level)
        for level in ("error", "warning")
    )
    row(check.name, *map(", ".join, rules))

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
