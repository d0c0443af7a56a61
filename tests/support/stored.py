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
    lines = (STORED / version / "printed.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def assert_gives_what_it_gave(cli, then):
    outcome = cli(*then["command"].split(), "--format", "json")
    assert outcome.code == then["code"], outcome.err
    now = outcome.json
    for key, value in then["figures"].items():
        if key == "measures":
            assert {name: now[key][name] for name in value} == pytest.approx(value, abs=1e-12)
        elif key == "findings":  # later rules may add to them, but nothing has drifted
            found = {one["rule"]: one["waived"] for one in now[key]}
            assert value.items() <= found.items() and "drift" not in found
        else:
            assert now[key] == value
