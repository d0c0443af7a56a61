"""Writes v2/ with the second release: PYTHONPATH=<a checkout of 42ea318> python make_v2.py"""

import json
import os
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from make_v1 import printed, release, table, write

NODES = 40
SETTINGS = """
require = ["classes == 2", "splits == 1"]
baseline = "../baseline.json"

[thresholds]
copy_share = 0.5

[[waive]]
rule = "small-test-set"
graph = "shop"
reason = "It is a toy."
"""
DOWNLOADED = """
edges: https://data.example/edges.csv
labels: https://data.example/nodes.csv
label_col: team
feature_cols: [age, zone]
category_cols: zone
"""
RUNS = [
    "stats cards/folder.yaml",
    "stats cards/database.yaml --relation pays",
    "stats cards/database.yaml --relation uses",
    "stats cards/downloaded.yaml --offline",
    "stats copies/folder",
    "check copies/folder",
    "stats copies/database --relation uses",
    "stats copies/arrays",
    "stats synth",
    "check cards/folder.yaml --config settings/graphaudit.toml",
    "check cards/database.yaml --baseline baseline.json",
]


def write_inputs():
    draw, nodes = random.Random(0), range(NODES)
    pairs = [(n, (n + step) % NODES) for n in nodes for step in (2, draw.choice((3, 4, 6)))]
    edges = [(f"u{a}", f"u{b}", 1 + a % 3) for a, b in [*pairs, pairs[0], (5, 5)]]
    parts = ("train", "train", "valid", "test", "test")
    users = [
        (f"u{n}", ("red", "blue")[n % 2], draw.randrange(20, 60), n % 3, parts[n % 5])
        for n in nodes
    ]
    table("data/shop/edges.csv", "src,dst,amount", edges)
    table("data/shop/nodes.csv", "id,team,age,zone,split", users)
    with closing(sqlite3.connect("data/bank.sqlite")) as database, database:
        database.executescript("""
            PRAGMA page_size = 512;
            CREATE TABLE users (id TEXT PRIMARY KEY, team TEXT, age INT, zone INT, split TEXT);
            CREATE TABLE pays (payer TEXT REFERENCES users, payee TEXT REFERENCES users, amount);
            CREATE TABLE uses (user_id TEXT REFERENCES users, device_id TEXT);
        """)
        database.executemany("INSERT INTO users VALUES (?, ?, ?, ?, ?)", users)
        database.executemany("INSERT INTO pays VALUES (?, ?, ?)", edges)
        database.executemany(
            "INSERT INTO uses VALUES (?, ?)", [(f"u{n}", f"d{n % 6}") for n in nodes]
        )
    write("settings/graphaudit.toml", SETTINGS)
    write("cards/downloaded.yaml", DOWNLOADED)
    shutil.copytree("data/shop", "mirror/data.example")


def main():
    folder = Path(__file__).parent / "v2"
    folder.mkdir()
    os.chdir(folder)
    os.environ |= {"GRAPHAUDIT_HOME": "cache", "GRAPHAUDIT_MIRROR": "mirror"}
    write_inputs()
    release("fetch cards/downloaded.yaml")
    shutil.rmtree("mirror")
    shop = "data/shop --label-col team --weight-col amount --feature-cols rest --category-cols zone"
    bank = "data/bank.sqlite --label-col team"
    release(f"stats {shop} --write-card cards/folder.yaml")
    release(f"stats {bank} --relation uses --write-card cards/database.yaml")
    card = Path("cards/database.yaml")
    card.write_text(card.read_text().replace("relation: uses\n", ""))
    release(f"fix {shop} -o copies/folder")
    release(f"fix {bank} -o copies/database")
    release("synth uniform --nodes 20 --classes 2 --degree 2 --homophily 0.7 -o synth")
    release("fix synth --resplit random -o copies/arrays")
    release(
        "check cards/folder.yaml cards/database.yaml --baseline baseline.json --update-baseline"
    )
    write("printed.jsonl", "".join(json.dumps(printed(line)) + "\n" for line in RUNS))


if __name__ == "__main__":
    main()
