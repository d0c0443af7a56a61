"""What the first release stored opens whole, and gives the figures that it gave."""

from pathlib import Path

import pytest
from support.stored import assert_output_unchanged, printed_by, unpack

import graphaudit
from graphaudit.checks.settings import Thresholds, load_settings
from graphaudit.sources.cards import parse_card


@pytest.fixture(autouse=True)
def stored(isolated, tmp_path, monkeypatch):
    unpack("v1", tmp_path, monkeypatch)


@pytest.mark.parametrize("then", printed_by("v1"), ids=lambda then: then["command"])
def test_a_command_gives_what_it_gave(cli, then):
    assert_output_unchanged(cli, then)


@pytest.mark.parametrize("source", ["synth/rich", "cards/options.yaml"])
def test_features_and_splits_are_there(source):
    graph = graphaudit.load(source)
    assert graph.features().shape == (18, 2) and graph.features().sum() == 109.5
    assert graph.splits.train.sum() == graph.splits.validation.sum() == graph.splits.test.sum() == 6


def test_a_cards_direction_is_kept():
    said = [graphaudit.load(f"cards/{name}.yaml").origin.directed for name in ("options", "binned")]
    assert said == [True, False]


def test_the_baseline_still_catches_drift():
    result = graphaudit.check("synth/rich", name="shop", baseline="baseline.json")
    assert "drift" in [finding.rule for finding in result.findings]


@pytest.mark.parametrize("name", ["graphaudit.toml", "pyproject.toml"])
def test_every_setting_is_read(name):
    found = load_settings(Path("settings", name), ["unlabelled-nodes"])
    assert (found.tolerance, len(found.require), found.baseline.name) == (0, 2, "baseline.json")
    assert found.thresholds == Thresholds(
        twin_share=1, tiny_class=9, largest_component=0.5, split_shift=0.2
    )


def test_the_cached_files_match_their_hashes():
    assert "every hash matches" in graphaudit.fetch("cards/downloaded.yaml", offline=True)


def test_a_card_without_urls_keeps_its_cache_folder():
    """That folder is named after the card's own place, so it cannot be stored here."""
    card = parse_card("g", {"edges": {"name": "e.csv"}}, Path("/cards"), benchmark=False)
    assert card.store == "card-e92d2316922210f2"
