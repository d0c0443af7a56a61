"""What the second release stored opens whole, and gives the values that it gave."""

from pathlib import Path

import pytest
from support.stored import assert_output_unchanged, printed_by, unpack

import graphaudit


@pytest.fixture(autouse=True)
def stored(isolated, tmp_path, monkeypatch):
    unpack("v2", tmp_path, monkeypatch)


@pytest.mark.parametrize("then", printed_by("v2"), ids=lambda then: then["command"])
def test_a_command_gives_what_it_gave(cli, then):
    assert_output_unchanged(cli, then)


@pytest.mark.parametrize("source", ["copies/folder", "cards/folder.yaml"])
def test_features_and_splits_are_there(source):
    graph = graphaudit.load(source)
    assert graph.features().shape == (40, 4)  # the age, and one column for each of three zones
    assert [masks.sum() for masks in vars(graph.splits).values()] == [16, 8, 16]


def test_the_baselines_fingerprints_still_catch_swapped_classes():
    nodes = Path("data/shop/nodes.csv")
    swapped = nodes.read_text().replace("red", "*").replace("blue", "red").replace("*", "blue")
    nodes.write_text(swapped)
    result = graphaudit.check("cards/folder.yaml", baseline="baseline.json")
    assert "drift" in [finding.rule for finding in result.findings]


@pytest.mark.parametrize("folder", ["copies/database", "synth"])
def test_a_manifest_still_lets_its_folder_be_replaced(folder):
    graphaudit.fix("cards/folder.yaml", folder)
    assert graphaudit.load(folder).name == "shop"


def test_a_manifest_still_protects_a_changed_folder():
    Path("copies/folder/nodes.csv").write_text("edited")
    with pytest.raises(graphaudit.GraphAuditError):
        graphaudit.fix("cards/folder.yaml", "copies/folder")
    assert Path("copies/folder/nodes.csv").read_text() == "edited"
