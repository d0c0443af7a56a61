import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

import graphaudit
from graphaudit import storage
from graphaudit.errors import InputError
from graphaudit.model.keys import ForeignKey
from graphaudit.readers.formats.detection import open_typed
from graphaudit.readers.locating import locate

SHOP = """
    CREATE TABLE edges (src INT, dst INT); INSERT INTO edges VALUES (0, 1), (1, 2), (2, 3);
    CREATE TABLE "no""de's.csv" (id INT, label TEXT);
    INSERT INTO "no""de's.csv" VALUES (3, 'b'), (0, 'a'), (1, 'a'), (2, NULL);
    CREATE VIEW nodes AS SELECT * FROM "no""de's.csv";
    CREATE VIEW dice AS SELECT random() AS x FROM edges;
"""


def write(kind, script, path="x.db"):
    with closing((sqlite3 if kind == "sqlite" else duckdb).connect(path)) as connection:
        if kind == "sqlite":
            connection.executescript("PRAGMA journal_mode = WAL;" + script)
        else:
            connection.execute(script)


@pytest.mark.parametrize("kind", ["sqlite", "duckdb"])
def test_tables_and_views_are_read_and_nothing_is_written(kind):
    write(kind, SHOP)
    before = Path("x.db").read_bytes()
    for labels in ("nodes", "no\"de's.csv"):
        graph = graphaudit.load("x.db#edges", f"x.db#{labels}")
        assert (len(graph.edges), graph.classes, (graph.labels < 0).sum()) == (3, ("a", "b"), 1)
    with storage.protecting():
        graphaudit.stats("x.db#edges", "x.db#nodes", engine="duckdb")
        assert Path("x.db").resolve() in storage.inputs()
    Path("card.yaml").write_text("edges: x.db#edges\nlabels: x.db#nodes\n")
    assert graphaudit.load("card.yaml").nodes == 4
    assert locate("x.db").files["edges"].stem == "edges"
    assert [*Path().glob("x.db*")] == [Path("x.db")] and Path("x.db").read_bytes() == before
    with pytest.raises(InputError, match="no table 'z'; it has 'dice', 'edges'"):
        locate("x.db#z")
    dice = open_typed(locate("x.db#dice"))
    with pytest.raises(InputError, match="different rows each time"):
        dice.read(0), dice.read(0)


def test_sqlite_mixed_types_and_row_order():
    write(
        "sqlite",
        """CREATE TABLE t (a, b, c); CREATE INDEX i ON t (b);
        INSERT INTO t VALUES ('x', 2.5, 9007199254740993), (1.0, 1, 0.5), (NULL, NULL, NULL)""",
    )
    table = open_typed(locate("x.db#t"))
    columns = [table.read(position).tolist() for position in range(3)]
    assert columns == [["x", "1", None], [2.5, 1, None], ["9007199254740993", "0.5", None]]


def test_a_duckdb_view_reads_no_other_file():
    Path("other.csv").write_text("a\n1\n")
    write("duckdb", "CREATE VIEW v AS SELECT * FROM read_csv('other.csv')")
    with pytest.raises(InputError, match="disabled"):
        open_typed(locate("x.db#v"))


def test_listed_table_names_are_accepted_as_input():
    Path("a#b.csv").write_text("0,1\n")
    assert locate("a#b.csv").table is None
    with zipfile.ZipFile("g.zip", "w") as archive:
        archive.writestr("g/e.csv", "0,1\n")
        archive.writestr("g/y.csv", "0,a\n")
    assert all(locate(file.name).name == file.name for file in locate("g.zip").files.values())
    assert list(locate("g.zip/g").files) == ["e.csv", "y.csv"]
    with pytest.raises(InputError, match="has no 'z'"):
        locate("g.zip/z")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["sqlite", "duckdb"])
def test_a_relation_has_the_whole_name_of_its_table(kind):
    tables = ["calls #1", "calls #2", "eu.calls", "in/out", "year=2024", "citation"]
    script = "CREATE TABLE users (id INT PRIMARY KEY, label TEXT);"
    script += "".join(f"INSERT INTO users VALUES ({n}, 'c{n // 15}');" for n in range(30))
    for step, table in enumerate(tables, 1):
        script += f"""
            CREATE TABLE "{table}" (
                source INT REFERENCES users (id), target INT REFERENCES users (id));
            INSERT INTO "{table}" SELECT id, (id + {step}) % 30 FROM users;"""
    write(kind, script)
    for step, table in enumerate(tables, 1):
        assert graphaudit.stats("x.db", relation=table).h_edge == pytest.approx(1 - step / 15)


def test_duckdb_keys_belong_to_their_own_schema():
    write(
        "duckdb",
        """CREATE SCHEMA eu; CREATE TABLE eu.users (id INT PRIMARY KEY);
        CREATE TABLE eu.calls (caller INT REFERENCES eu.users (id));
        CREATE TABLE calls (caller INT); CREATE TABLE "eu.calls" (other INT);""",
    )
    assert open_typed(locate("x.db#eu.calls")).keys.foreign == (
        ForeignKey(("caller",), "eu.users", ("id",)),
    )
    assert open_typed(locate("x.db#calls")).keys.foreign == ()
    assert open_typed(locate("x.db#main.eu.calls")).columns == ("other",)
