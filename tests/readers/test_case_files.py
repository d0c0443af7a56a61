"""Tiny cases, and real files from public repositories, read as their indexes expect."""

import csv
import re
import shlex
import shutil
from pathlib import Path

import pytest
from support.graphs import ROOT, SHARED

CASES = ROOT / "tests" / "cases"


def rows(folder):
    if not (folder / "index.csv").exists():
        return [pytest.param(None, id="absent")]
    with (folder / "index.csv").open() as file:
        return [pytest.param(row, id=row["name"]) for row in csv.DictReader(file)]


def is_right(outcome, row):
    report = outcome.json
    metrics = [*(report[key] for key in ("nodes", "edges", "classes")), report["measures"]["h_adj"]]
    expected = [float(row[key]) for key in ("nodes", "edges", "classes", "h_adj")]
    return metrics == pytest.approx(expected, abs=1e-4)


def suggested_commands(refusal, arguments):
    """Return the commands that an error suggests, or else the options in its hint."""
    if commands := re.findall(r"^  graphaudit stats (.*)", refusal, re.MULTILINE):
        return list(map(shlex.split, commands))
    hint = refusal.partition("hint: ")[2]
    if "write -1" in hint:
        file = Path(re.search(r"error: (.*?), line", refusal)[1])
        file.write_text(re.sub(r"(?m)^\r?\n", "-1\n", file.read_text()))
        return [arguments]
    return [[*arguments, *shlex.split(option)] for option in re.findall(r"--[\w-]+ [^\s;,]+", hint)]


def assert_as_expected(cli, row):
    arguments = shlex.split(row["arguments"])
    outcome = cli("stats", *arguments, "--format", "json")
    if outcome.code == 0:
        assert row["expect"].startswith("result") and is_right(outcome, row), outcome.out
        assert cli("stats", *arguments, "--write-card", "../saved.yaml").code == 0
        assert is_right(cli("stats", "../saved.yaml", "--format", "json"), row)
    elif "hint leads to it" in row["expect"]:
        followed = (
            cli("stats", *way, "--format", "json")
            for way in suggested_commands(outcome.err, arguments)
        )
        assert any(retry.code == 0 and is_right(retry, row) for retry in followed), outcome.err
    elif "names the format" in row["expect"]:
        assert outcome.refused(row["name"].rpartition("-")[2].upper())
    else:
        assert row["expect"] == "refusal" and outcome.refused(), outcome.err


@pytest.mark.parametrize("row", rows(CASES))
def test_cases(cli, row, monkeypatch):
    shutil.copytree(CASES, "cases")
    monkeypatch.chdir(Path("cases", row["name"]))
    assert_as_expected(cli, row)


@pytest.mark.slow
@pytest.mark.parametrize("row", rows(SHARED / "real"))
def test_real_files(cli, shared, row, monkeypatch):
    shutil.copytree(shared / "real" / row["name"], "real", copy_function=shutil.copyfile)
    Path("real").chmod(0o755)
    monkeypatch.chdir("real")
    assert_as_expected(cli, row)
