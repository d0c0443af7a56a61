"""Relations that are columns of the node table, and a single table as a source."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphaudit
from graphaudit.errors import GraphAuditError
from graphaudit.model.graph import LabelCopy

ROWS = 120


@pytest.fixture
def films():
    """A table in which a director mostly keeps to one genre, and a studio does not."""
    rng = np.random.default_rng(0)
    director = rng.integers(30, size=ROWS)
    genre = np.where(rng.random(ROWS) < 0.8, director % 3, rng.integers(3, size=ROWS))
    return pd.DataFrame(
        {
            "film_id": np.arange(1, ROWS + 1),
            "director": [f"director {number}" for number in director],
            "studio_id": rng.integers(1, 12, size=ROWS),
            "year": rng.integers(1990, 2020, size=ROWS),
            "released": [f"2020-01-{day:02}" for day in rng.integers(1, 29, size=ROWS)],
            "colour": rng.choice(["yes", "no"], size=ROWS),
            "rating": rng.integers(2, 20, size=ROWS) / 2,
            "label": np.array(["drama", "comedy", "horror"])[genre],
        }
    )


def newman_h_adj(table, column):
    """Compute h_adj from every pair of rows with one value, weighted by 1 / (members - 1)."""
    classes = sorted(set(table["label"]))
    mixing = np.zeros((len(classes), len(classes)))
    for _, group in table.groupby(column):
        labels = [classes.index(label) for label in group["label"]]
        for i, first in enumerate(labels):
            for second in labels[:i] + labels[i + 1 :]:
                mixing[first, second] += 1 / (len(labels) - 1)
    mixing /= mixing.sum()
    expected = np.square(mixing.sum(axis=0)).sum()
    return pytest.approx((np.trace(mixing) - expected) / (1 - expected))


def h_adj(source, *labels, **options):
    return graphaudit.stats(source, *labels, **options).measures["h_adj"]


def by_name(ranking):
    return {row.name: row.measures["h_adj"] for row in ranking}


def stored(table, form):
    if form == "frame":
        return table
    if form == "sqlite":
        with closing(sqlite3.connect("films.sqlite")) as connection:
            table.to_sql("films", connection, index=False)
    else:
        getattr(table, f"to_{form}")(f"films.{form}", index=False)
    return f"films.{form}"


@pytest.mark.parametrize("has_id", [True, False])
@pytest.mark.parametrize("form", ["csv", "parquet", "sqlite", "frame"])
def test_a_single_table_has_its_id_like_columns_as_relations(films, form, has_id):
    ranking = graphaudit.relations(stored(films.iloc[:, 0 if has_id else 1 :], form))
    assert by_name(ranking) == {
        name: newman_h_adj(films, name) for name in ("director", "studio_id")
    }
    assert [row.name for row in ranking if row.beyond_chance] == ["director"]


@pytest.mark.parametrize("form", ["csv", "parquet"])
@pytest.mark.parametrize(
    "typed, column",
    [("YEAR", "year"), ("6", "colour"), ("rating", "rating"), ("Studio ID", "studio_id")],
)
def test_any_column_can_be_named(films, form, typed, column):
    result = graphaudit.stats(stored(films, form), relation=typed)
    assert result.measures["h_adj"] == newman_h_adj(films, column)
    assert result.origin.relation == column


@pytest.mark.parametrize(
    "typed, words",
    [("label", "is the label"), ("film_id", "holds the ids"), ("directer", "has no column")],
)
def test_a_column_that_cannot_be_a_relation_is_refused(films, cli, typed, words):
    cli("stats", stored(films, "csv"), "--relation", typed).refused(words)


def test_a_table_without_a_linking_column_is_refused(films, cli):
    path = stored(films[["film_id", "year", "label"]], "csv")
    cli("stats", path).refused("no column that clearly links", "--relation")


def test_labelled_pairs_are_not_read_as_nodes(films):
    pairs = pd.DataFrame({"user1": films["director"], "user2": films["director"][::-1].values})
    with pytest.raises(GraphAuditError, match="an edge's endpoints"):
        graphaudit.stats(pairs.assign(label=films["label"]))


def test_an_edge_table_comes_before_the_columns(films):
    edges = pd.DataFrame({"source": range(1, ROWS), "target": range(2, ROWS + 1)})
    plain = h_adj(edges, films[["film_id", "label"]])
    assert h_adj(edges, films) == h_adj(graphaudit.load(edges, films)) == plain
    assert h_adj(edges, films, relation="director") == newman_h_adj(films, "director")
    assert set(by_name(graphaudit.relations(edges, films))) == {"edges", "director", "studio_id"}
    assert list(graphaudit.check(edges, films).relations) == ["edges"]


def test_a_column_can_be_named_beside_unrelated_tables(films):
    Path("data").mkdir()
    films.drop(columns="studio_id").to_csv("data/films.csv", index=False)
    Path("data/rates.csv").write_text("currency,rate\nEUR,1.1\nGBP,1.3\n")
    Path("data/rooms.csv").write_text("room,floor\nred,low\nblue,high\n")
    assert h_adj("data", relation="director") == newman_h_adj(films, "director")


def test_a_column_of_own_ids_gives_direct_edges(films):
    managers = [0, *(np.arange(1, ROWS) // 4 + 1)]  # the first has none
    staff = films[["film_id", "label", "studio_id"]].rename(columns={"film_id": "id"})
    graph = nx.Graph(zip(staff["id"][1:], managers[1:], strict=True))
    nx.set_node_attributes(graph, dict(zip(staff["id"], staff["label"], strict=True)), "label")
    expected = pytest.approx(nx.attribute_assortativity_coefficient(graph, "label"))
    for values in (managers, [np.nan, *managers[1:]]):
        source = stored(staff.assign(manager_id=values), "csv")
        ranking = graphaudit.relations(source, node_type="employee")
        paths = {row.name: row.path for row in ranking}
        assert paths == {"manager_id": "employee-employee", "studio_id": "employee-studio-employee"}
        assert by_name(ranking)["manager_id"] == expected


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
@pytest.mark.parametrize("has_id", [True, False])
def test_blanks_and_placeholders_are_no_link(films, engine, has_id):
    films.loc[:29, "director"] = ["", "Unknown", "?"] * 10
    films.loc[:29, "studio_id"] = -1
    path = stored(films.iloc[:, 0 if has_id else 1 :], "parquet")
    ranking = graphaudit.relations(path, engine=engine)
    expected = {name: newman_h_adj(films[30:], name) for name in ("director", "studio_id")}
    assert by_name(ranking) == expected
    assert any("'?', 'Unknown', in 20 of its rows" in note for note in ranking.origin.notes)
    kept = h_adj(path, relation="director", missing="none", engine=engine)
    assert kept == newman_h_adj(films[films["director"] != ""], "director")


def test_a_copy_of_the_label_is_left_out_and_a_nested_column_is_not(films):
    films["genre_id"] = films["label"].map({"drama": 7, "comedy": 8, "horror": 9})
    films["series_id"] = films["genre_id"] * 10 + films["film_id"] % 2
    ranking = graphaudit.relations(films)
    assert by_name(ranking)["series_id"] == 1
    assert "genre_id" not in by_name(ranking)
    copy = LabelCopy(relation="genre_id", column="genre_id", is_used=False)
    assert ranking.origin.label_copies == (copy,)
    assert "'genre_id' is only a copy of the label" in str(ranking)
    assert graphaudit.stats(films, relation="genre_id").origin.label_copies[0].is_used


def test_the_column_stays_a_feature(films):
    graph = graphaudit.load(films, relation="director", feature_cols="rest")
    assert "director" in graph.features.read().sources


@pytest.mark.parametrize("has_id", [True, False])
def test_cards_fix_and_diff(films, cli, has_id):
    films.loc[:4, "director"] = "unknown"
    table = films.iloc[:, 0 if has_id else 1 :].copy()
    path = stored(table, "csv")
    expected = by_name(graphaudit.relations(path))
    assert cli("stats", path, "--relation", "director", "--write-card", "one.yaml").code == 0
    assert h_adj("one.yaml") == expected["director"]

    assert cli("fix", path, "-o", "fixed").code == 0
    assert by_name(graphaudit.relations("fixed")) == pytest.approx(expected)
    assert len(pd.read_csv("fixed/director.csv").columns) == 2
    assert "removed" not in cli("diff", path, "fixed").out

    table.loc[9, "director"] = "someone else"
    table.to_csv("changed.csv", index=False)
    assert "director" in cli("diff", path, "changed.csv").out
    assert cli("diff", path, path).code == 0


@pytest.mark.usefixtures("leaks_waived")  # the copy of the label is an error of its own
def test_a_baseline_passes_when_a_column_becomes_a_relation_or_a_copy(films, cli):
    """A baseline of an earlier version may lack a column, or have one that copies the label."""
    path = stored(films.assign(genre_id=films["label"]), "csv")
    assert cli("check", path, "--baseline", "base.json", "--update-baseline").code == 0
    text = Path("base.json").read_text().replace("studio_id", "genre_id")
    assert "films (genre_id)" in json.loads(text)["graphs"]
    Path("base.json").write_text(text)
    assert cli("check", path, "--baseline", "base.json").code == 0


def test_imdb_films_by_director(shared):
    result = graphaudit.stats(
        shared / "schemas/magnn-imdb",
        id_col="movie_imdb_link",
        label_col="genres",
        label_type="multi",
        relation="director_name",
        projection="pairs",
    )
    assert (result.nodes, result.edges) == (4919, 7548)
    assert result.measures["h_adj"] == pytest.approx(0.253278, abs=1e-6)


@pytest.mark.parametrize(
    "folder, label, relation, expected",
    [
        ("neo4j-northwind-csv", "categoryID", "supplierID", 0.531),
        ("chinook", "GenreId", "AlbumId", 0.958),
    ],
)
def test_a_foreign_key_in_real_data(shared, folder, label, relation, expected):
    source, expected = shared / "schemas" / folder, pytest.approx(expected, abs=5e-4)
    assert by_name(graphaudit.relations(source, label_col=label))[relation] == expected
    assert h_adj(source, label_col=label, relation=relation) == expected


@pytest.mark.parametrize("options", [{}, {"relation": "boss"}])
def test_a_named_table_refers_to_another_of_its_keys(tmp_path, options):
    path = tmp_path / "staff.sqlite"
    # Member numbers run against the ids, and the boss is three rows on, in the same class.
    rows = [(n, 11 - n, 8 - n if n < 9 else None, n % 3) for n in range(12)]
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(
            "create table staff(id integer primary key, member_no int unique, "
            "boss int references staff(member_no), label int)"
        )
        database.executemany("insert into staff values (?, ?, ?, ?)", rows)
    result = graphaudit.stats(f"{path}#staff", **options)
    assert (result["nodes"], result["edges"], result.measures["h_adj"]) == (12, 9, 1)


def test_rows_of_users_and_their_friends_are_not_nodes(tmp_path):
    path = tmp_path / "pairs.csv"
    rows = (f"{n},{(n + step) % 30},{n % 3}\n" for n in range(30) for step in (3, 6))
    path.write_text("user,friend,label\n" + "".join(rows))
    with pytest.raises(GraphAuditError, match=r"--source-col|no labels"):
        graphaudit.stats(path)
