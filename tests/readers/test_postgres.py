"""PostgreSQL as a source, against a temporary server on loopback."""

import importlib.util
import os
import pickle
import socket
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from urllib.parse import quote

import networkx as nx
import numpy as np
import pytest
from pyarrow import parquet
from support.postgres import HOST, find_programs, running_server

import graphaudit
from graphaudit.errors import InputError
from graphaudit.model.keys import ForeignKey, Keys
from graphaudit.readers.connections import consistent_reads
from graphaudit.readers.formats.detection import open_typed
from graphaudit.readers.locating import locate
from graphaudit.readers.postgres import snapshot

pytestmark = pytest.mark.slow

SECRET = "hunter2"
PASSWORD = f"{SECRET}@/:?{SECRET}%"
NODES = 200
EDGES = [(node, (node + step) % NODES) for node in range(NODES) for step in (2, 4, 7)]
SHOP = f"""
    CREATE TYPE tier AS ENUM ('gold', 'basic');
    CREATE SCHEMA social;
    CREATE TABLE users (id uuid PRIMARY KEY, label tier, spend numeric, age numeric(5, 2));
    INSERT INTO users
        SELECT md5(n::text)::uuid, (enum_range(NULL::tier))[n % 2 + 1], n % 7 / 3.0, n % 11
        FROM generate_series(0, {NODES - 1}) AS n;
    CREATE TABLE social.follows (follower uuid REFERENCES users, followed uuid REFERENCES users)
        PARTITION BY HASH (follower);
    CREATE TABLE part_0 PARTITION OF social.follows FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE part_1 PARTITION OF social.follows FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    INSERT INTO social.follows SELECT md5(a::text)::uuid, md5(b::text)::uuid
        FROM (VALUES {str(EDGES)[1:-1]}) AS pairs(a, b);
    CREATE VIEW spending AS SELECT id, spend FROM users;
    CREATE ROLE analyst LOGIN PASSWORD '{PASSWORD}';
    GRANT USAGE ON SCHEMA social TO analyst;
    GRANT SELECT ON ALL TABLES IN SCHEMA public, social TO analyst;
    CREATE TABLE salaries (user_id uuid REFERENCES users, amount int);
    CREATE MATERIALIZED VIEW unfilled AS SELECT 1 AS x WITH NO DATA;
    GRANT SELECT ON unfilled TO analyst;"""


@pytest.fixture(scope="module")
def running():
    programs = find_programs()
    if programs is None or not importlib.util.find_spec("adbc_driver_postgresql"):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("PostgreSQL's server programs or the postgres extra are not installed")
    with running_server(programs) as server:
        server.sql("postgres", "CREATE DATABASE shop")
        server.sql("shop", SHOP)
        yield server


@pytest.fixture
def server(running, monkeypatch, tmp_path):
    """The server, with an environment that leads to no other."""
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PGHOST", HOST)
    monkeypatch.setenv("PGPORT", str(running.port))
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "no-passwords"))
    return running


@pytest.fixture
def shop(server):
    return server.url("shop", f"analyst:{PASSWORD}")


@pytest.fixture
def open_table(server):
    """A function that opens a table of the database `postgres`, within one snapshot."""
    with consistent_reads():
        yield lambda name: open_typed(locate(f"{server.url('postgres')}#{name}"))


def assert_is_the_shop(outcome):
    graph = nx.Graph(EDGES)
    nx.set_node_attributes(graph, {node: node % 2 for node in graph}, "label")
    measures = outcome.json["measures"]
    assert measures["h_edge"] == pytest.approx(2 / 3)
    assert measures["h_adj"] == pytest.approx(
        nx.attribute_assortativity_coefficient(graph, "label")
    )


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
def test_a_database_is_a_source(cli, shop, engine):
    outcome = cli("stats", shop, "--format", "json", "--engine", engine)
    assert_is_the_shop(outcome)
    assert "SELECT privilege, and were not examined: 'salaries'" in str(outcome.json["notes"])


def test_single_tables_and_the_variables(cli, server, monkeypatch):
    for name, value in {"USER": "analyst", "PASSWORD": PASSWORD, "DATABASE": "shop"}.items():
        monkeypatch.setenv(f"PG{name}", value)
    url = f"postgres://{HOST}:{server.port}"
    outcome = cli("stats", f"{url}#Follows", f"--labels={url}#public.users", "--format", "json")
    assert_is_the_shop(outcome)
    assert_is_the_shop(
        cli("stats", "postgresql://", "--format", "json")
    )  # PGHOST and PGPORT are set


def test_cards_and_copies_read_back(cli, shop, server, monkeypatch):
    Path("own.yaml").write_text(f"edges: '{shop}#social.follows'\nlabels:\n  url: '{shop}#users'")
    assert_is_the_shop(cli("stats", "own.yaml", "--format", "json"))
    assert cli("fix", "own.yaml", "-o", "from-card").code == 0
    assert SECRET not in Path("from-card/card.yaml").read_text()
    assert cli("stats", shop, "--write-card", "written.yaml").code == 0
    assert SECRET not in Path("written.yaml").read_text()
    assert cli("stats", "written.yaml").refused("password")
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    assert_is_the_shop(cli("stats", "written.yaml", "--format", "json"))
    assert cli("fix", shop, "-o", "copy").code == 0
    assert_is_the_shop(cli("stats", "copy", "--format", "json"))


def test_no_command_shows_or_stores_the_password(cli, shop, server, tmp_path):
    in_query = f"{server.url('shop', 'analyst')}?password={quote(PASSWORD, safe='')}"
    commands = [
        ["stats", shop, "--write-card", "card.yaml"],
        ["table", shop, in_query, "-o", "table.tex"],
        ["directed", shop],
        ["relations", in_query, "--format", "json"],
        ["signal", shop, "--features", f"{shop}#spending", "--random-splits", "--runs", "2"],
        ["check", shop, "--baseline", "baseline.json", "--update-baseline"],
        ["suspects", shop, "-o", "suspects.csv"],
        ["diff", shop, in_query],
        ["fix", shop, "-o", "copy"],
        ["report", shop, "-o", "report.html", "--show-ids"],
        ["report", in_query, "-o", "report.json"],
    ]
    for command in commands:
        outcome = cli(*command)
        assert outcome.code in (0, 1), (command, outcome.err)
        assert SECRET not in outcome.out + outcome.err, command
    written = [*tmp_path.rglob("*"), *Path(os.environ["GRAPHAUDIT_HOME"]).rglob("*")]
    assert not [path for path in written if path.is_file() and SECRET.encode() in path.read_bytes()]


def test_python_objects_hold_no_password(shop, server):
    graph = graphaudit.load(shop, feature_cols=["spend", "age"])
    results = [graphaudit.stats(graph), graphaudit.table([shop, f"{shop}#absent"])]
    assert graph.features.read().matrix.shape == (NODES, 2)  # after the snapshot has ended
    for value in (graph, *results):
        assert SECRET not in repr(value)
        assert SECRET.encode() not in pickle.dumps(value)
    idle = "SELECT count(*) FROM pg_stat_activity WHERE state LIKE 'idle in transaction%'"
    assert server.sql("postgres", idle) == "0"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("%@", "wrong@", "password authentication failed"),
        ("/shop", "/absent", 'database "absent" does not exist'),
        ("/shop", "/shop?colour=red", "colour"),
        ("/shop", "/shop?sslmode=red", "sslmode"),
        ("/shop", "/sh%op", "percent-encoded"),
        ("/shop", "/shop#user", "did you mean users"),
        ("/shop", "/shop#salaries", "SELECT"),
        ("/shop", "/shop#unfilled", "has not been populated"),
    ],
)
def test_errors_are_clear(cli, shop, old, new, words):
    outcome = cli("stats", shop.replace(old, new))
    assert outcome.refused(words)
    assert SECRET not in outcome.err


def test_a_refused_connection(shop, server):
    with socket.socket() as reserved:
        reserved.bind((HOST, 0))  # it does not listen
        url = shop.replace(f":{server.port}/", f":{reserved.getsockname()[1]}/")
        with pytest.raises(
            InputError, match=r"(?s)Connection refused.*host and the port"
        ) as caught:
            graphaudit.stats(url)
    assert SECRET not in str(caught.value)
    assert caught.value.__context__ is None


def test_a_locked_table_is_not_passed_over(cli, server, monkeypatch):
    from adbc_driver_postgresql import dbapi

    monkeypatch.setitem(snapshot._SETTINGS, "lock_timeout", "100ms")
    with dbapi.connect(server.url("shop")) as writer, writer.cursor() as cursor:
        cursor.execute("LOCK salaries")
        assert cli("relations", server.url("shop")).refused("#salaries", "lock timeout")


def test_column_types(server, open_table):
    uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    cases = [  # the type, two values, and what they are read as
        ("numeric", "7.00", "'NaN'", [7, None]),
        ("numeric", "1.5", "2", [1.5, 2.0]),
        ("numeric", f"{2**70}.5", "2", [f"{2**70}.5", "2"]),
        ("numeric", str(2**70), str(2**70 + 1), [str(2**70), str(2**70 + 1)]),
        ("numeric(18)", str(2**53 + 1), "NULL", [2**53 + 1, None]),
        ("price", "1.25", "'NaN'", [Decimal("1.25"), None]),
        ("money", "1.25", "NULL", [1.25, None]),
        ("uuid", f"'{uuid}'", "NULL", [uuid, None]),
        ("mood", "'sad'", "NULL", ["sad", None]),
        ("char(5)", "'ab'", "'é'", ["ab", "é"]),
        ("citext", "'Ann'", "'ANN'", ["ann", "ann"]),
        (
            "timestamptz",
            "'2024-01-01 02:00+02'",
            "'infinity'",
            [datetime(2024, 1, 1, tzinfo=UTC), None],
        ),
        ("timestamp", "'-infinity'", "NULL", [None, None]),
        ("date", "'2024-01-01'", "'-infinity'", [date(2024, 1, 1), None]),
        ("mood[]", "'{sad,glad}'", "'{}'", [["sad", "glad"], []]),
        ("price[]", "'{1.25}'", "NULL", [[1.25], None]),
        ("jsonb", "'[1]'", "NULL", ["[1]", None]),
        ("inet", "'10.0.0.1/8'", "NULL", ["10.0.0.1/8", None]),
        ("bool", "true", "NULL", [True, None]),
    ]
    types, first, second, expected = zip(*cases, strict=True)
    columns = ", ".join(f'"c""{number}" {name}' for number, name in enumerate(types))
    server.sql(
        "postgres",
        f"""CREATE EXTENSION IF NOT EXISTS citext; CREATE TYPE mood AS ENUM ('sad', 'glad');
        CREATE DOMAIN amount AS numeric(6, 2); CREATE DOMAIN price AS amount;
        CREATE TABLE "Odd/types" ({columns}); CREATE TABLE empty (LIKE "Odd/types");
        INSERT INTO "Odd/types" VALUES ({", ".join(first)}), ({", ".join(second)})""",
    )
    table, positions = open_table("Odd/types"), range(len(cases))
    assert [table.sample(position) for position in positions] == list(expected)
    assert [table.read(position).tolist() for position in positions] == list(expected)
    assert table.stored(positions)[types.index("timestamptz")][1].value == 2**63 - 1
    assert open_table("empty").stored(positions).shape == (0, len(cases))


def test_a_copy_keeps_cells_exact_or_records_the_change(cli, server):
    server.sql("postgres", "CREATE DATABASE exact")
    server.sql(
        "exact",
        f"""CREATE EXTENSION citext;
        CREATE TABLE users (id citext PRIMARY KEY, label citext, name citext, third numeric,
            wide numeric, gap numeric(4, 1), huge numeric, price money, shares numeric[],
            grid int[][]);
        INSERT INTO users SELECT 'U' || n, (ARRAY['a', 'b', 'A', 'B'])[n % 4 + 1], 'Ann' || n,
            n % 7 / 3.0, 1e30 + n % 7 / 3.0, CASE n WHEN 0 THEN 'NaN' ELSE n % 11 + 0.5 END,
            1e80 + n, 90071992547409.93, ARRAY[n / 3.0], ARRAY[[n, 2], [3, 4]]
            FROM generate_series(0, {NODES - 1}) AS n;
        CREATE TABLE follows (source citext REFERENCES users, target citext REFERENCES users);
        INSERT INTO follows SELECT 'u' || a, 'U' || b
            FROM (VALUES {str(EDGES)[1:-1]}) AS pairs(a, b)""",
    )
    url, features = server.url("exact"), ["third", "wide", "gap"]
    outcome = cli("fix", url, "-o", "copy", "--feature-cols", ",".join(features))
    assert outcome.code == 0, outcome.err
    assert_is_the_shop(cli("stats", "copy", "--format", "json"))
    first, second = parquet.read_table("copy/nodes.parquet").to_pylist()[:2]
    third = "0.33333333333333333333"
    assert (second["name"], second["grid"]) == ("Ann1", "{{1,2},{3,4}}")
    assert (second["third"], second["shares"]) == (Decimal(third), [Decimal(third)])
    assert second["wide"] == Decimal(f"{10**30}{third[1:]}")
    assert second["price"] == Decimal("90071992547409.93")
    assert (first["gap"], second["huge"]) == ("NaN", str(10**80 + 1))
    ledger = parquet.read_table("copy/ledger/changes.parquet")["new"].to_pylist()
    assert ledger.count("text in lower case") == NODES + NODES // 2 + len(EDGES)
    matrices = [
        graphaudit.load(source, feature_cols=features).features.read().matrix
        for source in (url, "copy")
    ]
    np.testing.assert_allclose(*matrices)
    assert cli("diff", url, url).code == 0


def test_keys_come_from_the_catalogue(server, open_table):
    server.sql(
        "postgres",
        """CREATE SCHEMA eu;
        CREATE TABLE eu.stores (a int, b int, code text UNIQUE, PRIMARY KEY (b, a));
        CREATE TABLE sales (x int, y int, code text REFERENCES eu.stores (code))
            PARTITION BY LIST (x);
        CREATE TABLE sales_1 PARTITION OF sales DEFAULT;
        ALTER TABLE sales_1 ADD FOREIGN KEY (y, x) REFERENCES eu.stores""",
    )
    assert open_table("stores").keys == Keys(("b", "a"))
    assert open_table("sales").keys.foreign == (
        ForeignKey(("y", "x"), "eu.stores", ("b", "a")),
        ForeignKey(("code",), "eu.stores", ("code",)),
    )
    assert "sales_1" not in locate(server.url("postgres")).files


@pytest.mark.parametrize("source", ["numbers", "grouped"])
def test_reads_share_one_snapshot_and_one_row_order(server, open_table, source):
    rows = 60_000
    server.sql(
        "postgres",
        f"""DROP TABLE IF EXISTS numbers CASCADE;
        CREATE TABLE numbers AS
            SELECT n AS a, -n AS b FROM generate_series(1, {rows}) AS n ORDER BY random();
        CREATE INDEX ON numbers (a); VACUUM ANALYZE numbers;
        CREATE VIEW grouped AS SELECT a, min(b) AS b FROM numbers GROUP BY a;
        -- These make the planner prefer parallel and index-only scans.
        ALTER DATABASE postgres SET enable_seqscan = off;
        ALTER DATABASE postgres SET parallel_setup_cost = 0;
        ALTER DATABASE postgres SET parallel_tuple_cost = 0;
        ALTER DATABASE postgres SET min_parallel_table_scan_size = 0""",
    )
    table = open_table(source)
    server.sql("postgres", "DELETE FROM numbers WHERE a % 2 = 0; INSERT INTO numbers VALUES (0, 5)")
    unfinished = table.parts([0])
    next(unfinished), next(unfinished)
    first, second = table.read(0), table.read(1)
    assert np.array_equal(np.sort(first), np.arange(1, rows + 1))
    assert np.array_equal(first, -second)
    assert table.rows == pytest.approx(rows, rel=0.2)


def test_a_view_can_neither_write_nor_change(server, open_table):
    server.sql(
        "postgres",
        """CREATE SEQUENCE counter; CREATE VIEW counting AS SELECT nextval('counter');
        CREATE VIEW shuffled AS SELECT n FROM generate_series(1, 99) AS n ORDER BY random()""",
    )
    with pytest.raises(InputError, match="read-only"):
        open_table("counting").read(0)
    (shuffled := open_table("shuffled")).read(0)
    with pytest.raises(InputError, match="different rows"):
        shuffled.read(0)
