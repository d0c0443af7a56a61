"""Schemas without foreign keys, laid out as Classic Models, Ergast, Lahman and Mondial are."""

from pathlib import Path

import pandas as pd
import pytest

import graphaudit
from graphaudit.errors import UsageError

IDS = range(40)
CODES = [f"p{node}" for node in IDS]
KINDS = ["ab"[node % 2] for node in IDS]
GROUPS = [node % 4 for node in IDS]  # each has one kind of node, so h_adj is 1


def write(**tables):
    for name, columns in tables.items():
        pd.DataFrame(columns).to_csv(f"{name}.csv", index=False)


def h_adj(source=".", **options):
    return graphaudit.stats(source, label_col="kind", **options).to_dict()["measures"]["h_adj"]


def test_a_table_with_several_relations_asks_which_one():
    write(
        drivers={"driverId": IDS, "kind": KINDS},
        results={"driverId": IDS, "teamId": GROUPS, "raceId": [node // 8 for node in IDS]},
    )
    with pytest.raises(UsageError, match="The table 'results' has several relations") as refusal:
        h_adj(relation="results")
    assert h_adj(relation=refusal.value.candidates[0].options["relation"]) == pytest.approx(1)


def test_a_versioned_readme_is_not_a_table():
    write(people={"playerID": CODES, "kind": KINDS}, play={"playerID": CODES, "teamID": GROUPS})
    Path("readme2014.txt").write_text("The Baseball Database\n\n2014 Version\n")
    assert h_adj(relation="play") == pytest.approx(1)
