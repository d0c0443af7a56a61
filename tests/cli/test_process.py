"""Encodings, signals and full disks, in a real process."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

MAIN = [sys.executable, "-m", "graphaudit"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def printed(*arguments):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    return subprocess.check_output([*MAIN, *arguments], env=environment)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["json", "csv", "junit", "html", "markdown", "latex", "github"])
def test_machine_formats_are_utf8_under_any_code_page(cli, kind):
    command = "check", "cora", "--name", "café 图", "--require", "nodes < 1", "--format", kind
    with pytest.raises(subprocess.CalledProcessError) as failed:
        printed(*command)
    assert failed.value.output.decode().splitlines() == cli(*command).out.splitlines()


def test_bibtex_is_utf8_and_text_follows_the_code_page():
    code = "import graphaudit as g; g.cite = lambda name: 'caf\\xe9'; import graphaudit.__main__"
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, "-c", code, "fetch", "--cite", "cora"]
    assert subprocess.check_output(command, env=environment) == "café".encode()
    assert printed("stats", "cora", "--name", "café 图").startswith(b"caf\xe9 \\u56fe")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["stats", "cora"], ["--help"], ["--version"]])
def test_a_full_disk_under_stdout_is_named(arguments):
    with Path("/dev/full").open("w") as full:
        outcome = subprocess.run(
            [*MAIN, *arguments], stdout=full, stderr=subprocess.PIPE, text=True
        )
    error, hint = outcome.stderr.splitlines()
    assert outcome.returncode == 2 and "No space left" in error and "disk space" in hint


def run_after(setup, *arguments):
    code = f"""
import os, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
{setup}
from graphaudit.cli import main
main()
"""
    command = [sys.executable, "-c", code, *arguments]
    outcome = subprocess.run(command, capture_output=True, timeout=60)
    return outcome.returncode, outcome.stderr


@posix
@pytest.mark.parametrize("module", ["typer", "numpy"])
def test_ctrl_c_during_imports_is_quiet(module):
    setup = f"""
def interrupt(event, details):
    if event == "import" and details[0] == "{module}":
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(interrupt)
"""
    assert run_after(setup, "stats", "cora") == (130, b"")


@posix
@pytest.mark.parametrize(("name", "code"), [("SIGTERM", 143), ("SIGINT", 130)])
def test_a_signal_in_a_duckdb_query(name, code):
    setup = f"""
import threading
from graphaudit.engines.sql.duck import DuckDB
def endless(self, name, template):
    threading.Timer(0.3, os.kill, [os.getpid(), signal.{name}]).start()
    while True:
        self.fetch("SELECT sum(hash(range)) FROM range(50000000)")
DuckDB.keep = endless
"""
    assert run_after(setup, "stats", "cora", "--engine", "duckdb") == (code, b"")
