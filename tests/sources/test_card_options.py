"""The caller's options override a card's, even if they are false or empty."""

from pathlib import Path

import pytest

import graphaudit
from graphaudit.pipeline import Pipeline


@pytest.mark.parametrize(
    ("line", "key", "given", "carded", "overruled"),
    [
        ("exact_ids: true", "exact_ids", False, True, False),
        ("literal_quotes: true", "literal_quotes", False, True, False),
        ("directed: yes", "directed", False, True, False),
        ("directed: No", "directed", True, False, True),
        ("missing: [b]", "missing", [], ("b",), ()),
        ("weight_col: w", "weight_col", "", "w", None),
    ],
)
@pytest.mark.parametrize("name", [None, "mine"])
def test_a_false_or_empty_option_overrides_a_card(line, key, given, carded, overruled, name):
    Path("g.yaml").write_text(f"edges: e.csv\n{line}")

    def used(value):
        return getattr(Pipeline(None, {key: value}).source("g.yaml", name).all_options, key)

    assert (used(None), used(given)) == (carded, overruled)


def test_no_missing_values_gives_a_cards_missing_value_its_class_back():
    Path("e.csv").write_text("0,1\n1,2\n2,3\n")
    Path("l.csv").write_text("0,a\n1,a\n2,b\n3,c\n")
    Path("g.yaml").write_text("edges: e.csv\nlabels: l.csv\nmissing: [b]")
    assert graphaudit.load("g.yaml").classes == ("a", "c")
    assert graphaudit.load("g.yaml", missing=[]).classes == ("a", "b", "c")


def test_an_option_that_changes_nothing_keeps_the_published_metrics():
    assert graphaudit.load("cora", exact_ids=False, missing=[]).origin.published
