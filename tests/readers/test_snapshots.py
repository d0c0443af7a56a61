"""A database is read from one snapshot, whatever writes to it meanwhile."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

import graphaudit
from graphaudit.errors import InputError

NODES = 60
RING = f"""
    CREATE TABLE nodes (id INT PRIMARY KEY, label TEXT, age INT);
    CREATE TABLE edges (source INT, target INT);
    INSERT INTO nodes VALUES {",".join(f"({n}, '{'ab'[n // 30]}', {n})" for n in range(NODES))};
    INSERT INTO edges SELECT id, (id + 1) % {NODES} FROM nodes;
"""
RING_HOMOPHILY = 58 / 60  # two arcs, each of one class
# Renumbers the nodes in both tables, so only a mixture of two states differs from the ring.
RENUMBER = f"""
    BEGIN IMMEDIATE;
    UPDATE nodes SET id = -1 - (id * 7) % {NODES}; UPDATE nodes SET id = -1 - id, age = age + 100;
    UPDATE edges SET source = (source * 7) % {NODES}, target = (target * 7) % {NODES};
    COMMIT;
"""


def write_sqlite(script, path="ring.sqlite"):
    with closing(sqlite3.connect(path, timeout=0)) as connection:
        connection.executescript(script)


def in_another_process(code):
    command = [sys.executable, "-S", "-c", f"import sqlite3\n{code}"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def before_queries(monkeypatch, action):
    """Run `action` as each query for rows begins. Returns the list of connections."""
    connect, connections = sqlite3.connect, []

    def traced(database, **options):
        connection = connect(database, **options)
        if options.get("uri"):
            connections.append(connection)
            connection.set_trace_callback(lambda query: "NOT INDEXED" in query and action())
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    return connections


def ages(graph):
    return sorted(graph.features()[:, 0].tolist())


@pytest.mark.parametrize("source", ["ring.sqlite", "."])
@pytest.mark.parametrize("is_open", [False, True])
def test_commits_during_a_call_are_not_seen(monkeypatch, source, is_open):
    write_sqlite("PRAGMA journal_mode = WAL;" + RING)
    commits = []

    def commit():
        script = f"sqlite3.connect('ring.sqlite').executescript({RENUMBER!r}).connection.close()"
        commits.append(in_another_process(script).returncode)

    with closing(sqlite3.connect("ring.sqlite")) as other:
        if is_open:
            other.executescript(RENUMBER)
        before_queries(monkeypatch, commit)
        assert graphaudit.stats(source).h_edge == pytest.approx(RING_HOMOPHILY)
    assert len(commits) > 2 and not any(commits)
    assert list(Path().glob("ring*")) == [Path("ring.sqlite")]


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
@pytest.mark.parametrize("command", ["stats", "signal"])
def test_a_call_has_one_connection_and_leaves_no_files(monkeypatch, command, journal):
    write_sqlite(f"PRAGMA journal_mode = {journal};" + RING)
    path = Path("ring.sqlite")
    before = path.read_bytes(), path.stat().st_mtime_ns
    connections = before_queries(monkeypatch, lambda: None)
    options = {"feature_cols": "age"} if command == "signal" else {}
    getattr(graphaudit, command)("ring.sqlite#edges", "ring.sqlite#nodes", **options)
    (connection,) = connections
    with pytest.raises(sqlite3.ProgrammingError, match="closed"):
        connection.execute("SELECT 1")
    assert list(Path().glob("ring*")) == [path]
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before


def test_a_read_only_folder_is_read_and_a_change_is_noticed(monkeypatch):
    write_sqlite("PRAGMA journal_mode = WAL;" + RING)
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # root may write anywhere
    listings = []
    with monkeypatch.context() as patch:
        before_queries(patch, lambda: listings.append(len(list(Path().glob("ring*")))))
        assert graphaudit.stats("ring.sqlite").h_edge == pytest.approx(RING_HOMOPHILY)
    assert set(listings) == {1}
    before_queries(monkeypatch, lambda: write_sqlite(RENUMBER))
    with pytest.raises(InputError, match="has changed"):
        graphaudit.stats("ring.sqlite")


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_late_features_are_those_of_the_snapshot_or_refused(journal):
    write_sqlite(f"PRAGMA journal_mode = {journal};" + RING)
    unchanged, changed = (graphaudit.load("ring.sqlite", feature_cols="age") for _ in range(2))
    assert ages(unchanged) == list(range(NODES))
    write_sqlite(RENUMBER)
    with pytest.raises(InputError, match=r"ring\.sqlite has changed since"):
        changed.features()


def test_a_graph_from_a_live_database_keeps_its_features():
    with closing(sqlite3.connect("ring.sqlite")) as writer:
        writer.executescript("PRAGMA journal_mode = WAL;" + RING)
        graph = graphaudit.load("ring.sqlite", feature_cols="age")
        writer.executescript(RENUMBER)
    assert ages(graph) == list(range(NODES))


@pytest.mark.parametrize("command", ["stats", "report"])
def test_the_callers_lock_is_kept(command):
    write_sqlite(RING)
    with closing(sqlite3.connect("ring.sqlite")) as caller:
        caller.execute("BEGIN IMMEDIATE")
        getattr(graphaudit, command)("ring.sqlite")
        other = in_another_process(
            "sqlite3.connect('ring.sqlite', timeout=0).execute('BEGIN IMMEDIATE')"
        )
    assert "database is locked" in other.stderr


@pytest.mark.parametrize("source", ["ring.sqlite", "."])
def test_a_locked_sqlite_file_is_called_locked(monkeypatch, source):
    write_sqlite(RING)
    monkeypatch.setattr("graphaudit.readers.connections.LOCK_WAIT_SECONDS", 0)
    with closing(sqlite3.connect("ring.sqlite")) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        with pytest.raises(InputError, match=r"ring\.sqlite is locked"):
            graphaudit.stats(source)


def test_a_locked_duckdb_file_is_called_locked():
    code = "import duckdb; c = duckdb.connect('ring.duckdb'); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as writer:
        writer.stdout.readline()
        with pytest.raises(InputError, match=r"ring\.duckdb is locked"):
            graphaudit.stats("ring.duckdb")
        writer.communicate(b"\n")


@pytest.mark.parametrize("read_only", [False, True])
def test_a_duckdb_file_that_the_caller_has_open(read_only):
    Path("other.csv").write_text("source,target\n0,1\n")
    caller = duckdb.connect("ring.duckdb")
    caller.execute(RING + "CREATE VIEW outside AS FROM read_csv('other.csv')")
    if read_only:
        caller.close()
        caller = duckdb.connect("ring.duckdb", read_only=True)
    with closing(caller):
        if not read_only:
            caller.execute("BEGIN; DELETE FROM edges")
        graph = graphaudit.load("ring.duckdb#edges", "ring.duckdb#nodes", feature_cols="age")
        with pytest.raises(InputError, match="disabled"):
            graphaudit.load("ring.duckdb#outside", "ring.duckdb#nodes")
        assert caller.execute("FROM outside").fetchall() == [(0, 1)]
    assert graphaudit.stats(graph).h_edge == pytest.approx(RING_HOMOPHILY)
    assert ages(graph) == list(range(NODES))
