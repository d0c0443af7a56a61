"""Record every command's JSON output and written card, to compare before and after a refactoring.

    python tools/record_outputs.py record before.json
    python tools/record_outputs.py record after.json
    python tools/record_outputs.py compare before.json after.json [--ignore-wording]

It runs on tests/cases and, where they exist, on the indexed datasets of ../shared.
"""

import argparse
import contextlib
import csv
import io
import json
import math
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from graphaudit.cli.app import run

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
INDEXED = [
    ROOT / "tests" / "cases",
    SHARED / "format-cases",
    SHARED / "data" / "real",
    SHARED / "data" / "schemas",
]
STORED = ROOT / "tests" / "stored" / "v2"
SHOP = "data/shop --label-col team --weight-col amount --feature-cols rest --category-cols zone"
BANK = "data/bank.sqlite --label-col team"
# Commands that fit models or write copies run on a few small graphs only.
LINES = [
    f"{command} {source}"
    for source in (SHOP, BANK, "cora")
    for command in ("signal", "suspects", "report", "fix --dry-run", "check --engine duckdb")
] + [f"stats {SHOP} --full", "diff cards/folder.yaml copies/folder", "table cora synth"]


def outcome(arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = run([*arguments, "--format", "json"])
    printed = out.getvalue().replace(str(Path.cwd()), ".")
    return {"code": code, "json": json.loads(printed or "null"), "stderr": err.getvalue()}


@contextlib.contextmanager
def inside_a_copy(folder):
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, folder.name), copy_function=shutil.copyfile)
        for path in [copy, *copy.rglob("*")]:
            path.chmod(0o755)
        with contextlib.chdir(copy):
            yield


def indexed_datasets():
    """Each dataset's folder, and the arguments that its index gives for it."""
    for index in filter(Path.exists, (folder / "index.csv" for folder in INDEXED)):
        header, *rows = csv.reader(index.read_text().splitlines())
        for name, line, *_ in rows:
            arguments = shlex.split(line)
            yield index.parent / name, arguments[1:] if header[1] == "command" else arguments


def record():
    outcomes = {}
    for folder, arguments in indexed_datasets():
        with inside_a_copy(folder):
            stats = outcome(["stats", *arguments, "--write-card", "../saved.yaml"])
            card = Path("../saved.yaml")
            stats["card"] = card.read_text().splitlines() if card.exists() else None
            outcomes[f"{folder.name}: stats"] = stats
            for command in ("check", "relations", "directed") if stats["code"] == 0 else ():
                outcomes[f"{folder.name}: {command}"] = outcome([command, *arguments])
    with inside_a_copy(STORED):
        outcomes |= {line: outcome(line.split()) for line in LINES}
    return outcomes


def differences(old, new, path, ignore_wording):
    if isinstance(old, list) and isinstance(new, list):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old.get(key), new.get(key), f"{path}/{key}", ignore_wording)
    elif isinstance(old, float) and isinstance(new, float):
        if not math.isclose(old, new, rel_tol=1e-9, abs_tol=1e-12):
            yield path, old, new
    elif old != new:
        are_sentences = all(isinstance(text, str) and text.count(" ") > 1 for text in (old, new))
        if not (ignore_wording and are_sentences):
            yield path, old, new


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("action", choices=["record", "compare"])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--ignore-wording", action="store_true")
    given = parser.parse_args()
    if given.action == "record":
        with tempfile.TemporaryDirectory() as cache:
            os.environ["GRAPHAUDIT_HOME"] = cache
            given.files[0].write_text(json.dumps(record(), indent=1))
        return 0
    old, new = (json.loads(file.read_text()) for file in given.files)
    changed = list(differences(old, new, "", given.ignore_wording))
    for path, before, after in changed:
        print(f"{path}\n  - {before!r}\n  + {after!r}")
    print(f"{len(changed)} differences in {len(new)} outputs")
    return bool(changed)


if __name__ == "__main__":
    sys.exit(main())
