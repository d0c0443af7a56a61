"""The command that `report` prints reads the same graph, and repeats nothing that is implied."""

import shlex
from pathlib import Path

import pytest

import graphaudit
from graphaudit.checks import rules
from graphaudit.model.findings import Finding


@pytest.fixture
def shop():
    Path("shop").mkdir()
    links = (f"{node},{(node + 2) % 12},{node + 1}\n" for node in range(12))
    Path("shop/edges.csv").write_text("source,target,amount\n" + "".join(links))
    rows = (f"{node},{'ab'[node % 2]},{'xyz'[node % 3]}\n" for node in range(12))
    Path("shop/nodes.csv").write_text("id,label,tier\n" + "".join(rows))
    Path("shop.yaml").write_text(
        "edges: shop/edges.csv\nlabels: shop/nodes.csv\nlabel_col: tier\nweight_col: amount\n"
    )


@pytest.mark.parametrize(
    ("source", "options", "arguments"),
    [
        ("shop", {}, "shop"),
        ("shop", {"label_col": "tier", "skip_id": 3}, "shop --label-col tier --skip-id 3"),
        ("shop/edges.csv", {"labels": "shop/nodes.csv"}, "shop/edges.csv --labels shop/nodes.csv"),
        ("shop.yaml", {"label_col": "tier"}, "shop.yaml"),
        ("shop.yaml", {"label_col": "label"}, "shop.yaml --label-col label"),
        ("shop.yaml", {"weight_col": ""}, "shop.yaml --weight-col ''"),
    ],
)
def test_the_command_is_short_and_reads_the_same(cli, shop, source, options, arguments):
    audit = graphaudit.report(source, **options)
    assert audit.command == f"graphaudit report {arguments} -o report.html"
    rerun = cli("stats", *shlex.split(arguments), "--format", "json")
    assert rerun.out.strip() == graphaudit.stats(source, **options).render("json").strip()


def test_a_headline_keeps_its_subject_after_a_prefix():
    finding = Finding("A is 1.5. B.", first_sentence="A is 1.5.", rule="", severity="", remedy="")
    prefixed = rules._prefixed("This holds in every relation. ", finding)
    assert prefixed.headline == "This holds in every relation. A is 1.5."
