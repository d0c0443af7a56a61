"""`synth -o` replaces only what it wrote."""

from pathlib import Path

import pytest

import graphaudit
from graphaudit.generators.synthetic_graph import SyntheticGraph

SYNTH = "synth", "in-out", "--nodes", 200, "-o", "g"


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path("g").rglob("*")}


def append(name, text):
    with Path("g", name).open("a") as file:
        file.write(text)


def add_embeddings():
    append("embeddings.npy", "mine")
    append("card.yaml", '# also: "embeddings.npy"\n')


def link_features():
    Path("g/features.npy").rename("mine.npy")
    Path("g/features.npy").symlink_to("../mine.npy")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (add_embeddings, "in use"),
        (lambda: append("card.yaml", "licence: MIT\n"), "card.yaml"),
        (lambda: append("labels.parquet", "edited"), "labels.parquet"),
        (lambda: Path("g/notes").mkdir(), "notes"),
        (lambda: append(".graphaudit-manifest.json", "?"), "damaged"),
        (link_features, "features.npy"),
    ],
)
def test_what_a_user_added_or_changed_is_kept(cli, change, named):
    assert cli(*SYNTH).code == 0
    change()
    before = contents()
    assert cli(*SYNTH, "--seed", 1).refused(named)
    assert contents() == before and not list(Path().glob(".*"))


def test_an_untouched_folder_is_replaced_even_after_it_was_read():
    graphaudit.synth("in-out", nodes=200, output="g")
    graphaudit.load("g")
    graphaudit.synth("uniform", homophily=0.5, nodes=300, output="g")
    assert graphaudit.stats("g").nodes == 300 and not Path("g/features.npy").exists()


def test_a_folder_without_hashes_is_read_but_not_replaced(cli):
    cli(*SYNTH)
    Path("g/.graphaudit-manifest.json").unlink(missing_ok=True)
    assert [cli(command, "g").code for command in ("stats", "table", "directed", "check")] == [
        0
    ] * 4
    assert cli(*SYNTH).refused("no record")


def test_a_file_that_arrives_during_generation_is_kept(cli, monkeypatch):
    cli(*SYNTH)
    columns = SyntheticGraph._columns
    monkeypatch.setattr(
        SyntheticGraph, "_columns", lambda draw: append("late", "mine") or columns(draw)
    )
    assert cli(*SYNTH).refused("late") and Path("g/late").exists()


def test_a_folder_that_holds_an_input_is_kept(cli):
    cli(*SYNTH)
    Path("c.yaml").write_text("edges: g/edges.parquet\nlabels: g/labels.parquet\n")
    assert cli("synth", "configuration", "c.yaml", "-o", "g").refused("input files")
