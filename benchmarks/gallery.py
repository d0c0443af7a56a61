"""Write docs/gallery.md for the available benchmarks, and take a screenshot of one report.

python benchmarks/gallery.py

It needs Chromium.
"""

import subprocess
import tempfile
from pathlib import Path

import graphaudit

DOCS = Path(__file__).parent.parent / "docs"
STYLES = {"error": "**{}**", "warning": "{}", "info": "*{}*"}
HEAD = """# Gallery

`python benchmarks/gallery.py` writes this page from a [report](page.md) on each benchmark at hand.
The gain is that of [`signal`](signal.md) in points, over the features or, with a star, over chance
where there were none. Of several relations, the measures are those of the best. Errors are in bold,
and properties that are not defects (`info`) in italics.

| Benchmark | `h_adj` | LI | Gain | Findings of [`check`](check.md) |
|---|---:|---:|---:|---|
"""


def table_row(report):
    measures = (report.stats[key] for key in ("h_adj", "li_edge"))
    cells = [report.name, *("" if value is None else f"{value:z.2f}" for value in measures), ""]
    if signal := report.signal:
        mark = "\\*" if signal.scores["features"] is None else ""
        cells[-1] = f"{100 * signal.gain:z.1f} ± {100 * signal.gain_estimate.margin:.1f}{mark}"
    rules = (STYLES[finding.severity].format(finding.rule) for finding in report.check.findings)
    return f"| {' | '.join([*cells, ', '.join(dict.fromkeys(rules))])} |\n"


def save_screenshot(report):
    with tempfile.TemporaryDirectory() as folder:
        report.save(page := Path(folder, "report.html"))
        picture = f"--screenshot={DOCS / 'images' / 'report.png'}"
        flags = "--headless", "--no-sandbox", "--hide-scrollbars", "--window-size=960,860"
        subprocess.run(["chromium", *flags, picture, page], check=True, capture_output=True)


lines = []
for entry in graphaudit.benchmarks().to_dict():
    if entry["at_hand"]:
        lines.append(table_row(report := graphaudit.report(entry["name"], offline=True)))
        if report.name == "squirrel":
            save_screenshot(report)
ending = "\n![The first screen for squirrel](images/report.png)\n"
(DOCS / "gallery.md").write_text(HEAD + "".join(lines) + ending)
