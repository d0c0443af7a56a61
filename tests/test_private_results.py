"""Results that name nodes are no more public than their inputs."""

import os
import stat
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graphaudit

NODES = 200


def write(name, account):
    """A graph with two communities, ten flipped labels, a self-loop and a private column."""
    random = np.random.default_rng(0)
    ids = np.array([f"secret{node}" for node in range(NODES)])
    labels = np.arange(NODES) % 2
    labels[:10] ^= 1
    sources = random.integers(NODES, size=2000)
    targets = (sources + 2 * random.integers(NODES // 2, size=2000)) % NODES
    Path(name).mkdir()
    tables = {
        "edges": {"source": ids[sources], "target": ids[targets]},
        "nodes": {"id": ids, "label": labels, "account": account},
    }
    for stem, columns in tables.items():
        pd.DataFrame(columns).to_csv(f"{name}/{stem}.csv", index=False)
        Path(f"{name}/{stem}.csv").chmod(0o600)
    return name


@pytest.mark.parametrize("format", ["html", "markdown", "latex"])
def test_shared_formats_quote_ids_and_cells_only_on_request(format):
    old, new = write("a", "secret-111"), write("b", "secret-222")
    results = [graphaudit.diff(old, new), graphaudit.check(old), graphaudit.check_table([old, new])]
    for result in results:
        assert "secret" in result.render() and "secret" not in result.render(format)
    for result in results[:1] if format == "latex" else results:  # check's table has no examples
        assert "secret" in result.render(format, show_ids=True)
    assert "account" in results[0].render(format)


def test_a_benchmark_keeps_its_examples(mirror):
    assert "Examples: " in graphaudit.check("texas").render("markdown")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes")
@pytest.mark.parametrize(
    ("arguments", "is_private"),
    [
        ("suspects a -o out.csv", True),
        ("suspects a -o out.md", True),
        ("check a -o out.json", True),
        ("diff a a -o out.txt", True),
        ("check a --show-ids -o out.md", True),
        ("check a -o out.md", False),
    ],
)
def test_a_report_that_names_nodes_is_as_private_as_its_inputs(cli, arguments, is_private):
    write("a", "x")
    cli(*arguments.split())
    Path("ordinary").touch()
    mode, default = (
        stat.S_IMODE(Path(n).stat().st_mode) for n in (arguments.split()[-1], "ordinary")
    )
    assert mode == (0o600 if is_private else default)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes")
def test_a_page_that_was_made_with_ids_is_private():
    graphaudit.report(write("a", "x"), show_ids=True).save("page.html")
    assert stat.S_IMODE(Path("page.html").stat().st_mode) == 0o600
