"""The commands that refusals offer, and ids of different types whose ranges overlap."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.hints import follow, offered

# Every type counts from 0. An album's tracks, and an invoice's, are all of one genre.
TRACK, LINE = np.arange(120), np.arange(200)
SHOP = {
    "tracks": {"track_id": TRACK, "genre": TRACK % 3, "album_id": TRACK % 30},
    "albums": {"album_id": np.arange(30), "artist_id": np.arange(30) // 2},
    "invoices": {"invoice_id": np.arange(60), "customer_id": np.arange(60) % 25},
    "sales": {"invoice_id": LINE % 60, "track_id": LINE % 120},
}
DECLARED = """
    create table tracks(track_id integer primary key, genre int, album_id int references albums);
    create table albums(album_id integer primary key, artist_id int);
    create table invoices(invoice_id integer primary key, customer_id int);
    create table sales(a int references invoices, b int references tracks);
    create table refunds(source int references invoices, target int references invoices);
"""


def write_folder(name, tables):
    Path(name).mkdir()
    for table, columns in tables.items():
        pd.DataFrame(columns).to_csv(f"{name}/{table}.csv", index=False)


@pytest.fixture(autouse=True)
def shop(isolated):
    write_folder("my shop", SHOP)
    with closing(sqlite3.connect("shop.sqlite")) as database, database:
        database.executescript(DECLARED)
        for table, columns in (SHOP | {"refunds": {"a": LINE % 60, "b": LINE % 59}}).items():
            rows = np.column_stack(list(columns.values())).tolist()
            database.executemany(
                f"insert into {table} values ({','.join('?' * len(columns))})", rows
            )


def h_adj(outcomes):
    return [outcome.json["measures"]["h_adj"] for outcome in outcomes]


@pytest.mark.parametrize("source", ["my shop", "shop.sqlite"])
def test_a_schema_without_a_label_gets_the_likeliest_label_first(cli, source):
    refusal = cli("stats", source, "--format", "json")
    assert refusal.refused("'tracks.genre'", "--label-col")
    assert offered(refusal)[0][:4] == ["stats", source, "--label-col", "genre"]
    assert h_adj(follow(cli, refusal))[0] == pytest.approx(1)


@pytest.mark.parametrize(
    ("edges", "labels"),
    [
        ("my shop/invoices.csv", "my shop/tracks.csv"),
        ("shop.sqlite#invoices", "shop.sqlite#tracks"),
        ("shop.sqlite#refunds", "shop.sqlite#tracks"),
    ],
)
def test_a_named_pair_of_unrelated_tables_is_refused(cli, edges, labels):
    refusal = cli("stats", edges, "--labels", labels, "--label-col", "genre")
    assert refusal.refused("'invoice'", "another type, 'track'") and not offered(refusal)


def test_declared_keys_tell_the_types_of_a_named_pair(cli):
    arguments = ("shop.sqlite#sales", "--labels", "shop.sqlite#tracks", "--label-col", "genre")
    assert cli("stats", *arguments).out.startswith("shop (relation invoice only): 120 nodes")
    assert h_adj([cli("stats", *arguments, "--format", "json")]) == pytest.approx([1])


def test_ids_under_another_name_are_still_the_nodes(cli):
    links = {"from_song_id": TRACK, "to_song_id": (TRACK + 3) % 120}
    write_folder("songs", {"tracks": {"track_id": TRACK, "label": TRACK % 3}, "links": links})
    assert h_adj([cli("stats", "songs", "--format", "json")]) == pytest.approx([1])


def test_at_most_three_relations_are_named_and_each_command_keeps_the_output(cli):
    edges = {"source": TRACK, "target": (TRACK + 3) % 120, "kind": [f"r{n % 5}" for n in TRACK]}
    write_folder("kinds", {"edges": edges, "nodes": {"id": TRACK, "label": TRACK % 3}})
    refusal = cli("stats", "kinds", "--type-col", "kind", "--full", "-o", "my result.json")
    assert refusal.refused("'r0', 'r1', 'r2' and 2 more") and "r3" not in refusal.err
    assert [command[-3:] for command in offered(refusal)] == 3 * [offered(refusal)[0][-3:]]
    assert "--full" in offered(refusal)[0] and Path("my result.json").exists()


def test_a_candidate_that_would_be_refused_is_not_offered(cli):
    nodes = {"id": TRACK, "team": TRACK % 3, "city": ["Oslo", "oslo", "Rome"] * 40}
    write_folder("teams", {"edges": {"source": TRACK, "target": (TRACK + 3) % 120}, "nodes": nodes})
    assert offered(cli("stats", "teams")) == [["stats", "teams", "--label-col", "team"]]


def test_a_feature_table_with_a_code_column_is_no_relation(cli):
    ids = np.array([f"P{number}" for number in TRACK])
    tables = {
        "annotations": {"accession": ids, "family": TRACK % 3},
        "interactions": {"protein_a": ids, "protein_b": np.roll(ids, 3)},
        "expression": {"accession": ids, "level": TRACK / 7.1, "curator_code": TRACK % 4},
    }
    write_folder("lab", tables)
    assert "curator" not in (out := cli("relations", "lab", "--label-col", "family").out)
    assert "1 way" in out


@pytest.mark.parametrize("command", ["stats", "check", "diff shop.sqlite", "fix -o copy"])
def test_the_only_relation_is_named_in_the_headline(cli, command):
    Path("shop.sqlite").unlink()
    with closing(sqlite3.connect("shop.sqlite")) as database:
        pd.DataFrame({"id": TRACK, "label": TRACK % 3}).to_sql("users", database, index=False)
        follows = pd.DataFrame({"source": TRACK, "target": (TRACK + 3) % 120})
        follows.to_sql("follows", database, index=False)
    assert "(relation follows)" in cli(*command.split(), "shop.sqlite").out.splitlines()[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "arguments", "expected"),
    [
        ("schemas/chinook", "", 0.958266),
        ("schemas/chinook", "--relation InvoiceLine", 0.420657),
        ("schemas/northwind-sqlite", "", -0.026929),
        ("schemas/neo4j-northwind-csv", "--relation order-details", -0.026929),
        ("schemas/ldbc-snb", "", -0.095836),
        ("real/kateto-media", "", 0.172113),
        ("real/sociopatterns-school", "", 0.233774),
        ("real/musae-twitch", "", 0.106913),
        ("real/vega-flights", "--missing NA", 0.077925),
    ],
)
def test_hints_on_real_data_lead_to_the_independent_result(
    cli, shared, folder, arguments, expected
):
    refusal = cli("stats", shared / folder, *arguments.split(), "--format", "json")
    assert pytest.approx(expected, abs=1e-6) in h_adj(follow(cli, refusal))


def test_a_label_column_in_two_entity_tables_offers_each_table(cli):
    invoices = SHOP["invoices"] | {"genre": np.arange(60) % 2}
    write_folder("both", SHOP | {"invoices": invoices})
    refusal = cli("stats", "both", "--label-col", "genre")
    assert refusal.refused("Several tables have the column 'genre'")
    assert {command[3] for command in offered(refusal)} == {"both/invoices.csv", "both/tracks.csv"}


def test_a_single_table_gets_label_columns_and_not_endpoints(cli):
    films = {"film_id": TRACK, "genre": TRACK % 3, "director_id": TRACK % 30, "length": TRACK / 7}
    pd.DataFrame(films).to_csv("films.csv", index=False)
    refusal = cli("stats", "films.csv", "--format", "json")
    assert offered(refusal)[0][2:4] == ["--label-col", "genre"]
    assert h_adj(follow(cli, refusal))[0] == pytest.approx(1)
