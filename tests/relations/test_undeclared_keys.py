"""Schemas without foreign keys, laid out as Classic Models, Ergast, Lahman and Mondial are."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import graphaudit
from graphaudit.errors import UsageError
from graphaudit.readers.parts import is_data
from graphaudit.sources.locating import locate_path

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
    assert not is_data(locate_path("readme2014.txt", offline=True))


def test_a_key_may_be_named_as_its_tables_number():
    write(
        products={"productCode": CODES, "kind": KINDS},
        orders={"orderNumber": range(4), "day": ["Mon", "Tue", "Wed", "Thu"]},
        details={"orderNumber": GROUPS, "productCode": CODES, "quantity": [1, 1, 2, 2] * 10},
    )
    assert h_adj(relation="details") == pytest.approx(1)


def test_years_and_second_ids_are_not_relations():
    write(
        people={"playerID": CODES, "kind": KINDS, "bbrefID": [CODES[1], CODES[0], *CODES[2:]]},
        play={"playerID": CODES, "schoolID": GROUPS, "yearID": [2000] * 20 + [2001] * 20},
    )
    assert h_adj() == pytest.approx(1)


def test_one_relation_can_be_chosen_among_many():
    others = {f"award{letter}": {"playerID": CODES} for letter in "abcdef"}
    columns = {f"{letter}{letter}_id": GROUPS for letter in "cdefghk"}
    write(
        people={"playerID": CODES, "kind": KINDS},
        play={"playerID": CODES, "schoolID": GROUPS},
        **{name: table | columns for name, table in others.items()},
    )
    assert h_adj(relation="play") == pytest.approx(1)


def write_database(tables):
    with closing(sqlite3.connect("data.sqlite")) as connection, connection:
        for definition, columns in tables.items():
            connection.execute(f"CREATE TABLE {definition}")
            name, marks = definition.partition("(")[0], ", ".join("?" * len(columns))
            rows = zip(*columns, strict=True)
            connection.executemany(f"INSERT INTO {name} VALUES ({marks})", rows)
    return "data.sqlite"


def test_labels_may_be_keyed_by_another_tables_name():
    path = write_database(
        {
            "country(code TEXT PRIMARY KEY)": [CODES],
            "politics(country TEXT PRIMARY KEY, kind TEXT)": [CODES, KINDS],
            "borders(country1 TEXT, country2 TEXT)": [CODES[2:], CODES[:-2]],
            "trade(country1 TEXT, country2 TEXT)": [CODES[1:], CODES[:-1]],
        }
    )
    assert h_adj(path, relation="borders") == pytest.approx(1)


def test_the_relation_chooses_among_tables_with_the_label():
    path = write_database(
        {
            "student(id INT PRIMARY KEY, kind TEXT)": [IDS, sorted(KINDS)],
            "course(id INT PRIMARY KEY, kind TEXT)": [IDS, KINDS],
            "advice(a INT REFERENCES student, b INT REFERENCES student)": [IDS[1:], IDS[:-1]],
            "prereq(a INT REFERENCES course, b INT REFERENCES course)": [IDS[2:], IDS[:-2]],
        }
    )
    assert h_adj(path, relation="prereq") == pytest.approx(1)


def test_a_relation_that_no_two_nodes_share_is_offered_last():
    path = write_database(
        {
            "country(code TEXT PRIMARY KEY, kind TEXT)": [CODES, KINDS],
            "city(id INT PRIMARY KEY, code TEXT REFERENCES country)": [IDS, CODES],
            "mayor(id INT PRIMARY KEY, city INT REFERENCES city)": [IDS, IDS],
            "speaks(code TEXT REFERENCES country, language_id INT)": [CODES, GROUPS],
        }
    )
    with pytest.raises(UsageError, match="several relations: 'speaks'"):
        h_adj(path)


@pytest.mark.parametrize("pattern", ["September {}, 2019", "{} September 2019"])
def test_a_date_with_the_months_name_is_not_a_relation(pattern):
    dates = [pattern.format(1 + node // 4) for node in IDS]
    write(shows={"show_id": CODES, "kind": KINDS, "studio_id": GROUPS, "added": dates})
    assert h_adj("shows.csv") == pytest.approx(1)


def test_a_table_of_matches_links_its_teams_despite_row_counters():
    write(
        teams={"key_id": IDS, "team_id": CODES, "kind": KINDS},
        referees={"key_id": IDS, "referee_id": [f"r{node}" for node in IDS], "kind": KINDS},
        matches={
            "key_id": IDS,
            "match_id": [f"m{node}" for node in IDS],
            "stadium_id": GROUPS,
            "home_team_id": CODES,
            "away_team_id": CODES[1:] + CODES[:1],
        },
    )
    assert h_adj(relation="matches") == pytest.approx(-1)


def test_a_key_may_omit_the_prefix_of_the_tables():
    write(
        shop_product={"id": IDS, "kind": KINDS},
        shop_tag={"id": range(4), "text": list("wxyz")},
        shop_tagging={"product_id": IDS, "tag_id": GROUPS},
    )
    assert h_adj(relation="shop_tagging") == pytest.approx(1)


def test_a_column_of_another_table_names_its_relation():
    write(
        people={"playerID": CODES, "kind": KINDS},
        play={"playerID": CODES, "teamID": GROUPS},
        study={"playerID": CODES, "schoolID": [node // 8 for node in IDS]},
    )
    assert h_adj(relation="teamID") == pytest.approx(1)


def write_long_links(*header):
    """Write a table of words that is too long for its first rows to settle the header."""
    rows = [["same", CODES[node], CODES[node - 2]] for node in IDS] * 500
    write(parts={"part_num": CODES, "kind": KINDS}, boxes={"part_num": CODES, "box_id": GROUPS})
    pd.DataFrame(rows, columns=header).to_csv("fits.csv", index=False)


def test_names_of_keys_show_a_header():
    write_long_links("how", "child_part_num", "parent_part_num")
    assert h_adj(relation="fits") == pytest.approx(1)


def test_a_named_table_with_a_doubtful_header_says_so():
    write_long_links("how", "upper", "lower")
    with pytest.raises(graphaudit.GraphAuditError, match="may be a header or data"):
        h_adj(relation="fits")
    assert h_adj(relation="fits", header="both") == pytest.approx(1)
