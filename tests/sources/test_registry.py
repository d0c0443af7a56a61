import re

import numpy as np
import pytest
from support.graphs import reference, write_folder

import graphaudit
from graphaudit.sources import registry


@pytest.mark.parametrize("row", reference("stats"), ids=lambda row: row["name"])
def test_reference_metrics(row, mirror):
    derived = mirror.parent / "derived" / row["name"]
    result = graphaudit.stats(derived if derived.exists() else row["name"])
    expected = {key: float(value) for key, value in row.items() if key != "name"}
    assert {key: result[key] for key in expected} == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    "name", ["facebook", "github", "lastfm-asia", "deezer-europe", "twitch-de"]
)
def test_csv_pairs_given_as_a_users_files(name, mirror, cli):
    card = registry.card(name)
    edges, labels = (
        mirror / card.files[role].urls[0].removeprefix("https://") for role in ("edges", "labels")
    )
    columns = {key: value for key, value in card.options.given().items() if key != "directed"}
    options = [f"--{key.replace('_', '-')}={value}" for key, value in columns.items()]
    measures = cli("stats", edges, "--labels", labels, *options, "--format", "json").json[
        "measures"
    ]
    row = next(row for row in reference("stats") if row["name"] == name)
    assert measures == pytest.approx({key: float(row[key]) for key in measures}, abs=1e-7)


def test_twitchs_id_column_is_the_one_that_the_edges_name(mirror, cli):
    folder = next(mirror.glob("*/*/MUSAE/*/input"))
    command = "stats", folder / "edges/DE_edges.csv", "--labels", folder / "target/DE_target.csv"
    command += "--label-col", "mature"
    assert "id = new_id" in cli(*command).out
    assert cli(*command, "--id-col", "id").refused("barely overlap", "--id-col")


def test_verify_matches_every_published_value_of_the_mirrored_graphs(mirror, cli):
    outcome = cli("table", "--verify")
    assert outcome.code == 0
    assert "144 of 144 cells match" in outcome.out and "128 of 128 cells match" in outcome.out


def test_citeseers_convention_is_footnoted(mirror):
    default, published = (graphaudit.stats("citeseer", as_published=flag) for flag in (False, True))
    assert (round(default.h_adj, 4), round(published.h_adj, 4)) == (0.6731, 0.6707)
    assert "15 unlabelled nodes" in default.footnotes[0]


def test_verify_fails_on_a_difference(cli, tmp_path):
    write_folder(".", [(0, 1)], [0, 1])
    (tmp_path / "g.yaml").write_text(
        "edges: edges.csv\nlabels: labels.csv\npublished: {platonov2022: {h_adj: -0.99, nodes: 2}}"
    )
    outcome = cli("table", "g.yaml", "--verify")
    assert outcome.code == 1 and "-1.00!" in outcome.out and "1 of 2 cells" in outcome.out


def test_every_entry_is_complete_and_pinned():
    assert (len(registry.names()), [len(names) for names in registry.suites().values()]) == (
        85,
        [25, 8, 10, 6, 6, 14],
    )
    assert {name for names in registry.suites().values() for name in names} <= set(registry.names())
    for card in map(registry.card, registry.names()):
        assert (
            card.description
            and card.directed is not None
            and card.tested_on in ("real files", "layout")
        )
        assert all(
            entry.startswith("@") and entry.count("{") == entry.count("}")
            for entry in registry.bibtex(card)
        )
        assert card.counts or all(spec.hashed for spec in card.needed)
        for spec in card.files.values():
            assert not spec.urls or spec.urls[0].startswith("https://")
            assert (
                not spec.urls
                or "github" not in spec.urls[0]
                or re.search("/[0-9a-f]{40}/", spec.urls[0])
            )
            assert spec.hashed or len(spec.urls) < 2 or card.name in ("citeseer", "pubmed")


def test_the_bundled_cora():
    graph = graphaudit.load("CORA", offline=True)
    assert np.bincount(graph.edges.arcs()[1]).max() == 166
    assert graph.features().shape == (2708, 1433) and "Neural_Networks" in graph.classes


def test_names(cli, tmp_path):
    assert registry.card("OGBN_papers100m").name == "ogbn-papers100M"
    assert cli("stats", "citeser").refused("did you mean citeseer")
    assert cli("table", "--suite", "tabel").refused("table1")
    write_folder("cora", [(0, 1)], [0, 1])
    assert cli("stats", "cora").refused("./cora", "benchmark:cora")
    assert (graphaudit.stats("./cora").nodes, graphaudit.stats("benchmark:cora").nodes) == (2, 2708)


def test_listing_and_citing(cli):
    entries = {entry["name"]: entry for entry in cli("fetch", "--format", "json").json}
    assert [name for name in entries if entries[name]["at_hand"]] == ["cora"]
    assert (
        entries["ogbn-arxiv"]["bytes"] == 83058288
        and entries["twitter-hate"]["status"] == "by hand"
    )
    assert max(map(len, cli("fetch").out.splitlines()[:-3])) <= 80
    assert cli("fetch", "--cite", "texas", "cornell").out.count("@") == 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("edges: e.csv\nlable_col: a", ["did you mean label_col"]),
        ("edges: e.csv\nedges: f.csv", ["line 2", "repeats"]),
        ("labels: l.csv", ["no edge file"]),
        ("edges: e.csv\ndirected: maybe", ["true or false"]),
        ("edges: e.csv\nbins: [1]", ["whole number"]),
        ("edges: e.csv\nprepare: all", ["one of labelled-largest-component"]),
        ("edges: {path: e.csv, sise: 3}", ["the edges file", "did you mean size"]),
        ("edges: e.csv\nmissing: [[a]]", ["a list of texts"]),
        ("- a\n- b", ["keys and values"]),
        ("edges: [\n", ["line"]),
        ("a: &a [x]\nb: [*a, *a]", ["alias"]),
        ("edges: " + "[" * 30, ["levels"]),
        ("#" * 2**20 + "\n", ["1 MiB"]),
        ("edges: {url: 'https://h/..'}", ["no name"]),
    ],
    ids=range(14),
)
def test_bad_cards(cli, tmp_path, text, words):
    (tmp_path / "g.yaml").write_text(text)
    assert cli("stats", "g.yaml").refused("g.yaml", *words)


def test_entries_cut_out_by_indentation_are_those_of_the_whole_file():
    import yaml
    from support.graphs import ROOT

    whole = yaml.load((ROOT / "datasets.yaml").read_text(encoding="utf-8"), yaml.BaseLoader)
    sections = registry._sections()
    assert {
        s: {key: registry._parse_entry(s, key) for key in sections[s]} for s in sections
    } == whole
