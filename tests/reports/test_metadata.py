"""Croissant, the Hub's front matter and citations, against what their sources require."""

import datetime
import decimal
import json
import re
from pathlib import Path

import pyarrow as pa
import pytest
import yaml
from pyarrow import parquet

import graphaudit
from graphaudit.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore")

EDGES = [(node, (node + 1) % 8) for node in range(8)]
ROWS = "".join(f"{source},{target}\n" for source, target in EDGES)


def write_card(edges="edges.csv", keys=""):
    Path("edges.csv").write_text("src,dst\n" + ROWS)
    Path("nodes.csv").write_text("id,label\n" + "".join(f"{n},{'ab'[n % 2]}\n" for n in range(8)))
    Path("c.yaml").write_text(f"edges: {edges}\nlabels: nodes.csv\n{keys}")
    return "c.yaml"


def loaded_records(card):
    """Every record set of the description as mlcroissant reads it, by the name of its file."""
    mlcroissant = pytest.importorskip("mlcroissant")
    graphaudit.croissant(card).save("c.json")
    dataset = mlcroissant.Dataset("c.json")
    return {
        records.uuid.split("-")[0]: [tuple(row.values()) for row in dataset.records(records.uuid)]
        for records in dataset.metadata.record_sets
    }


def test_croissant_takes_its_required_properties_from_the_card(cli):
    result = cli("report", write_card(), "--format", "croissant")
    assert {"url", "creator", "datePublished"}.isdisjoint(json.loads(result.out))
    assert json.loads(result.out)["creativeWorkStatus"] == "Incomplete"
    assert "description, licence, url, creator, date_published" in " ".join(result.err.split())

    keys = (
        "description: A ring\nlicence: MIT\nurl: https://data.example/ring\n"
        "creator: [Ann Lee, '{Ring Lab}']\ndate_published: 2025-01-31\n"
    )
    result = cli("report", write_card(keys=keys), "--format", "croissant")
    description = json.loads(result.out)
    assert description["url"] == "https://data.example/ring"
    assert description["datePublished"] == "2025-01-31"
    assert description["creator"] == [
        {"@type": "sc:Person", "name": "Ann Lee"},
        {"@type": "sc:Organization", "name": "Ring Lab"},
    ]
    assert "creativeWorkStatus" not in description
    assert "requires" not in result.err and loaded_records("c.yaml")["edges"] == EDGES


def test_a_publication_date_must_be_a_date():
    with pytest.raises(InputError, match="not a date"):
        graphaudit.croissant(write_card(keys="date_published: last spring"))


@pytest.mark.parametrize(
    "text",
    ["src, dst\n" + ROWS.replace(",", ", "), "\ufeffsrc,dst\n" + ROWS, "# src,dst\n" + ROWS],
    ids=["spaces", "byte order mark", "commented header"],
)
def test_a_header_is_named_as_it_is_written(text):
    card = write_card()
    Path("edges.csv").write_text(text, encoding="utf-8")
    assert loaded_records(card)["edges"] == EDGES


@pytest.mark.parametrize(
    "text",
    [
        "# Exported today\nsrc,dst\n" + ROWS,
        "src,dst\n" + ROWS + "# The end\n",
        "src,dst\n" + ROWS + "# The, end\n",
    ],
)
def test_a_table_with_comments_gets_no_record_set(text):
    card = write_card()
    Path("edges.csv").write_text(text)
    assert list(loaded_records(card)) == ["nodes"]


def test_parquet_columns_of_many_types_load():
    day, sources, targets = datetime.date(2025, 1, 31), *zip(*EDGES, strict=True)
    others = {
        "day": day,
        "price": decimal.Decimal("1.50"),
        "hour": datetime.time(9),
        "wait": datetime.timedelta(days=1),
        "tags": ["a"],
    }
    columns = {name: [value] * 8 for name, value in others.items()}
    parquet.write_table(pa.table({"src": sources, "dst": targets, **columns}), "edges.parquet")
    records = loaded_records(write_card("edges.parquet"))["edges"]
    assert [(s, t, when.date(), price) for s, t, when, price in records] == [
        (*edge, day, 1.5) for edge in EDGES
    ]


@pytest.mark.parametrize(
    ("licence", "expected"),
    [
        (
            "Acme Research Licence (v1.2)",
            {"license": "other", "license_name": "acme-research-licence-v1.2"},
        ),
        ("自定义", {"license": "other", "license_name": "custom"}),
        ("MIT", {"license": "mit"}),
    ],
)
def test_an_unlisted_licence_is_named(licence, expected):
    text = graphaudit.report(write_card(keys=f"licence: {licence}")).render("markdown")
    front = yaml.safe_load(text.split("---\n")[1])
    assert {key: value for key, value in front.items() if "license" in key} == expected


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize(
    ("columns", "papers"),
    [
        ("nodes,h_unb", "mironov2024"),
        ("h_class", "lim2021"),
        ("h_edge,h_adj,li_edge", "zhu2020,platonov2022"),
    ],
)
def test_a_caption_credits_the_paper_of_each_measure(columns, papers, transpose):
    table = graphaudit.table([write_card()], columns=columns, transpose=transpose)
    assert rf"Measures:~\cite{{{papers}}}" in table.render("latex", caption="Ring")
    table.save_bib("r.bib")
    assert ",".join(re.findall(r"@\w+\{(\w+)", Path("r.bib").read_text())) == papers


def test_a_multi_label_caption_credits_only_what_is_defined():
    card = write_card(keys="label_type: multi")
    Path("nodes.csv").write_text("id,label\n" + "".join(f"{n},a;{'bc'[n % 2]}\n" for n in range(8)))
    latex = graphaudit.stats(card).render("latex", caption="Ring")
    assert "zhao2023" in latex and "lim2021" not in latex


def test_every_measure_has_a_bibtex_entry():
    graphaudit.stats("cora", full=True).save_bib("r.bib")
    keys = re.findall(r"@\w+\{(\w+)", Path("r.bib").read_text())
    assert {"luan2022", "ma2022", "newman2003", "newman2004", "pei2020"} <= set(keys)


def test_venues_and_licences_are_the_published_ones():
    from graphaudit.sources import registry

    for key, year in (("platonov2022", 2023), ("bazhenov2025", 2025)):
        entry = registry.bibtex_entry(key)
        assert "Neural Information Processing Systems" in entry and f"year = {{{year}}}" in entry
    assert registry.card("ogbn-mag").licence == "ODC-BY"
    assert registry.card("ogbn-proteins").licence == "CC0-1.0"


def test_a_caption_cites_each_paper_once():
    card = write_card(keys="directed: true")
    assert graphaudit.stats(card).render("latex", caption="Ring").count("platonov2022") == 1
    assert r"\cite{rossi2023}" in graphaudit.directed(card).render("latex", caption="Ring")
