"""One declaration gives an option's keyword, flag, card key and checks."""

from dataclasses import fields
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from graphaudit.build.selection import PREPARATIONS
from graphaudit.errors import UsageError
from graphaudit.options import OPTION_NAMES, EngineOptions, Options, ParsedOptions, ReadOptions
from graphaudit.sources.cards import Preparation, parse_card


def test_every_declared_option_has_an_attribute_and_no_other_has():
    others = {one.name for one in (*fields(EngineOptions), *fields(ParsedOptions))} - {
        "read_options"
    }
    assert set(Options.__annotations__) == {*OPTION_NAMES, *others}


def test_cards_can_name_every_preparation():
    assert set(get_args(Preparation)) == set(PREPARATIONS)


@pytest.mark.parametrize(
    ("key", "typed", "held"),
    [
        ("label_col", 2, "2"),
        ("label_col", np.str_("y"), "y"),
        ("missing", -1, ("-1",)),
        ("missing", "n/a", ("n/a",)),
        ("missing", ["?", 0.5], ("?", "0.5")),
        ("directed", False, False),
    ],
)
def test_options_as_people_type_them(key, typed, held):
    assert ReadOptions.parse({key: typed}).given() == {key: held}


@pytest.mark.parametrize(
    ("key", "value", "hint"),
    [
        ("bins", 1, "give a whole number from 2 to 1000000"),
        ("bins", True, "give a whole number from 2 to 1000000"),
        ("directed", "no", "give true or false"),
        ("label_case", "lower", "give one of keep, fold"),
        ("label_col", ["a"], "give text"),
        ("engine", "x", "give one of auto, memory, duckdb, spark"),
        ("engin", "auto", "did you mean engine?"),
    ],
)
def test_a_refusal_names_the_key_and_what_to_give(key, value, hint):
    with pytest.raises(UsageError, match=key) as refusal:
        ParsedOptions.parse({key: value})
    assert refusal.value.hint == hint


def test_a_cards_text_is_read_by_the_type_of_its_key():
    entry = {"edges": "e.csv", "bins": "010", "label_col": "null", "id_col": "no", "header": ""}
    card = parse_card("g", entry | {"published": {"p": {"h": ".5"}}}, Path(), benchmark=False)
    assert card.options.given() == {"bins": 10, "label_col": "null", "id_col": "no"}
    assert card.published == {"p": {"h": 0.5}}
