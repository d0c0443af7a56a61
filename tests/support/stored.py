"""The files that each release wrote, under tests/stored."""

import json
import shutil

import pytest

from support.graphs import ROOT

STORED = ROOT / "tests" / "stored"


def unpack(version, folder, monkeypatch):
    shutil.copytree(STORED / version, folder, dirs_exist_ok=True)
    monkeypatch.setenv("GRAPHAUDIT_HOME", str(folder / "cache"))


def printed_by(version):
    """Return the commands that a release ran, each with its recorded output."""
    lines = (STORED / version / "printed.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def assert_output_unchanged(cli, recorded):
    outcome = cli(*recorded["command"].split(), "--format", "json")
    assert outcome.code == recorded["code"], outcome.err
    current = outcome.json
    for key, value in recorded["figures"].items():
        if key == "measures":
            assert {name: current[key][name] for name in value} == pytest.approx(value, abs=1e-12)
        elif key == "findings":  # later rules may add to them, but nothing has drifted
            waived = {finding["rule"]: finding["waived"] for finding in current[key]}
            assert value.items() <= waived.items() and "drift" not in waived
        else:
            assert current[key] == value
