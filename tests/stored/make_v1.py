"""Writes v1/ with the first release: PYTHONPATH=<a checkout of 18e01f0> python make_v1.py"""

import hashlib
import json
import os
import random
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np

NODES = 18
CARDS = {
    "options": """
name: shop
description: A toy.
licence: CC0
files: {edges: ../data/follows.csv, labels: {path: ../data/users.csv}}
features: ../data/features.npy
splits: ../data/splits.csv
source_col: 2
target_col: followed
weight_col: count
id_col: user
label_col: team
header: both
missing: [unknown, "010"]
label_type: classes
label_case: fold
exact_ids: yes
literal_quotes: No
directed: true
reader: auto
""",
    "binned": """
ages:
  edges: ../data/edges.csv
  labels: ../data/users.csv
  id_col: user
  label_col: age
  label_type: quantity
  bins: 3
  missing: 20
  directed: no
  prepare: no-isolated-nodes
""",
    "downloaded": """
edges:
  url: https://data.example/get/archive
  fallbacks: [https://copy.example/toy.zip]
  name: toy.zip
  member: edges.csv
  size: {size}
  sha256: {sha256}
labels:
  url: https://data.example/users.csv
  aliases: people.csv
  about: 300
  git_blob: {git_blob}
id_col: user
label_col: team
label_case: fold
missing: unknown
prepare: labelled-largest-component
counts: {{nodes: 17, edges: {edges}, classes: 2}}
published: {{platonov2022: {{nodes: 17}}}}
published_fill: 0
manual: Ask for people.csv.
cite: [platonov2022]
tested_on: layout
store: ignored
""",
    "placed": """
edges: https://data.example/by-hand/edges.csv
labels: ../data/users.csv
id_col: user
label_col: team
label_case: keep
missing: none
""",
}
SETTINGS = """
{0}strict = true
{0}require = ["classes == 2", "h_adj > 0.99"]
{0}baseline = "../baseline.json"
{0}tolerance = 0
{0}thresholds.twin_share = 1
{0}thresholds.tiny-class = 9
{0}thresholds.largest_component = 0.5
{0}thresholds.split_shift = 0.2

[[{0}waive]]
rule = "unlabelled-nodes"
graph = "shop"
reason = "A sample."
"""
RUNS = [
    *(f"stats cards/{name}.yaml --offline" for name in CARDS),
    "stats synth/plain",
    "stats synth/rich",
    "check synth/rich",
    "check cards/options.yaml --config settings/graphaudit.toml",
    "check cards/options.yaml --config settings/pyproject.toml",
    "table cards/downloaded.yaml --verify --offline",
]


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text.lstrip())


def table(name, header, rows):
    write(name, "\n".join([header, *(",".join(map(str, row)) for row in rows), ""]))


def release(line):
    command = [sys.executable, "-m", "graphaudit", *line.split()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode < 2, (line, done.stderr)
    return done


def printed(line):
    done = release(line + " --format json")
    result = json.loads(done.stdout)
    kept = ("name", "nodes", "edges", "classes", "measures", "passed", "strict", "cells")
    figures = {key: result[key] for key in kept if key in result}
    if "findings" in result:
        figures["findings"] = {one["rule"]: one["waived"] for one in result["findings"]}
    return {"command": line, "code": done.returncode, "figures": figures}


def write_inputs():
    draw, nodes = random.Random(0), range(NODES)
    pairs = [(n, (n + step) % NODES) for n in nodes for step in (2, draw.choice((3, 4, 6)))]
    teams = [*(("red", "blue", "Red", "blue")[n % 4] for n in nodes[:-1]), "unknown"]
    table("data/edges.csv", "source,target", pairs)
    table("data/follows.csv", "count,follower,followed", [(1 + a % 3, a, b) for a, b in pairs])
    table("data/users.csv", "user,team,age", [(n, teams[n], 20 + n % 7) for n in nodes])
    np.save("data/features.npy", np.array([(n % 5, n / 2) for n in nodes], np.float32))
    table("data/splits.csv", "user,split", [(n, ("train", "val", "test")[n % 3]) for n in nodes])
    write("settings/graphaudit.toml", SETTINGS.format(""))
    write("settings/pyproject.toml", SETTINGS.format("tool.graphaudit."))

    users = Path("data/users.csv").read_bytes()
    write("mirror/data.example/users.csv", users.decode())
    archive = Path("mirror/data.example/get/archive")
    archive.parent.mkdir()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr(zipfile.ZipInfo("edges.csv"), Path("data/edges.csv").read_text())
    pinned = CARDS["downloaded"].format(
        size=archive.stat().st_size,
        sha256=hashlib.sha256(archive.read_bytes()).hexdigest(),
        git_blob=hashlib.sha1(b"blob %d\0" % len(users) + users).hexdigest(),
        edges=len({frozenset(pair) for pair in pairs if NODES - 1 not in pair}),
    )
    for name, text in (CARDS | {"downloaded": pinned}).items():
        write(f"cards/{name}.yaml", text)


def main():
    folder = Path(__file__).parent / "v1"
    folder.mkdir()
    os.chdir(folder)
    os.environ |= {"GRAPHAUDIT_HOME": "cache", "GRAPHAUDIT_MIRROR": "mirror"}
    write_inputs()
    release("fetch cards/downloaded.yaml")
    shutil.rmtree("mirror")
    release("fetch cards/placed.yaml --from data/edges.csv")
    release("synth uniform --nodes 20 --classes 2 --degree 2 --homophily 0.7 -o synth/plain")
    release(
        "synth add-edges data/edges.csv --labels data/users.csv --label-col team --label-case fold"
        " --missing unknown --features data/features.npy --splits data/splits.csv --k 6"
        " --id-col user -o synth/rich"
    )
    release("check cards/options.yaml --baseline baseline.json --update-baseline")
    write("printed.jsonl", "".join(json.dumps(printed(line)) + "\n" for line in RUNS))
    next(Path("cache").rglob("edges.csv.verified")).unlink()  # as if copied there by hand


if __name__ == "__main__":
    main()
