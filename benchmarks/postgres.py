"""Time `stats` on a PostgreSQL database against fetching its columns alone through ADBC.

    python benchmarks/postgres.py [--edges 10000000]

It starts a temporary server on loopback, and stops it at the end. Every time is that of a whole
process, and the best of three runs.
"""

import argparse
import sys
from pathlib import Path

from timing import GRAPHAUDIT, best_run

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.postgres import find_programs, running_server

EDGES_PER_NODE, RUNS = 10, 3
UNRELATED_TABLES, UNRELATED_ROWS = 40, 100_000

GRAPH = """
    CREATE UNLOGGED TABLE users AS
        SELECT id::int8, id % 5 AS label FROM generate_series(0, {nodes} - 1) AS id;
    ALTER TABLE users ADD PRIMARY KEY (id);
    SELECT setseed(0);
    CREATE UNLOGGED TABLE follows AS
        SELECT floor(random() * {nodes})::int8 AS follower_id,
            floor(random() * {nodes})::int8 AS followed_id
        FROM generate_series(1, {edges});
    ALTER TABLE follows ADD FOREIGN KEY (follower_id) REFERENCES users NOT VALID,
        ADD FOREIGN KEY (followed_id) REFERENCES users NOT VALID;
    VACUUM ANALYZE;"""
UNRELATED = """
    CREATE UNLOGGED TABLE ledger_{number} AS
        SELECT id, id % 97 AS batch_id, md5(id::text) AS note, random() AS amount, now() AS booked
        FROM generate_series(1, {rows}) AS id;
    ALTER TABLE ledger_{number} ADD PRIMARY KEY (id);
    VACUUM ANALYZE ledger_{number};"""
# The cheapest fetch: it keeps no batch, and avoids ADBC's DB-API, which imports pandas.
FETCH = """
import sys, time, pyarrow, adbc_driver_manager as adbc, adbc_driver_postgresql as driver
start = time.perf_counter()
with driver.connect(sys.argv[1]) as database, adbc.AdbcConnection(database) as connection:
    for query in "SELECT id, label FROM users", "SELECT follower_id, followed_id FROM follows":
        with adbc.AdbcStatement(connection) as statement:
            statement.set_sql_query(query)
            for batch in pyarrow.RecordBatchReader.from_stream(statement.execute_query()[0]):
                pass
print(time.perf_counter() - start)"""


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--edges", type=int, default=10_000_000)
    edges = parser.parse_args().edges
    if (programs := find_programs()) is None:
        raise SystemExit("PostgreSQL's initdb and psql were not found.")
    with running_server(programs) as server:
        url, runs = server.url("postgres"), {"min_runs": RUNS, "max_runs": RUNS}
        server.sql("postgres", GRAPH.format(nodes=edges // EDGES_PER_NODE, edges=edges))
        fetch = best_run(sys.executable, "-c", FETCH, url, **runs)
        stats = best_run(GRAPHAUDIT, "stats", url, "--format", "json", **runs)
        for number in range(UNRELATED_TABLES):
            server.sql("postgres", UNRELATED.format(number=number, rows=UNRELATED_ROWS))
        crowded = best_run(GRAPHAUDIT, "stats", url, "--format", "json", **runs)
    if stats.json["measures"] != crowded.json["measures"]:
        raise SystemExit("The unrelated tables changed the result.")
    print(f"| {edges:,} edges | Time and memory | Ratio |\n|---|---|---|")
    print(f"| Fetching the columns | {fetch} ({float(fetch.output):.2f} s after imports) | |")
    print(f"| `stats` | {stats} | {stats.seconds / fetch.seconds:.2f} of fetching |")
    ratio = crowded.seconds / stats.seconds
    print(f"| With {UNRELATED_TABLES} unrelated tables | {crowded} | {ratio:.2f} of `stats` |")


if __name__ == "__main__":
    main()
