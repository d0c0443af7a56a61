import contextlib
import io
import json
import os
from dataclasses import dataclass

import pytest
from support import hints
from support.graphs import SHARED

from graphaudit.cli import app as command_line
from graphaudit.kernels import parallel


@pytest.fixture(autouse=True)
def isolated(tmp_path, tmp_path_factory, monkeypatch):
    """An empty cache and an empty mirror, so that no test can reach a real host."""
    monkeypatch.setenv("GRAPHAUDIT_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("GRAPHAUDIT_MIRROR", str(tmp_path_factory.getbasetemp() / "no-mirror"))
    monkeypatch.setenv("GRAPHAUDIT_DEBUG", "1")
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("the real benchmark files are not at ../shared/data")
    return SHARED


@pytest.fixture
def mirror(shared, tmp_path_factory, monkeypatch):
    """The real benchmark files, with one cache for the whole run."""
    monkeypatch.setenv("GRAPHAUDIT_MIRROR", str(shared / "mirror"))
    monkeypatch.setenv("GRAPHAUDIT_HOME", str(tmp_path_factory.getbasetemp() / "mirrored-home"))
    return shared / "mirror"


@pytest.fixture
def small_blocks(monkeypatch):
    """Small graphs then cross block and thread boundaries, as large ones do."""
    monkeypatch.setattr(parallel, "BLOCK", 16)
    monkeypatch.setattr(parallel, "THREADS", 3)
    monkeypatch.setattr("graphaudit.readers.formats.lines.BLOCK_BYTES", 200)
    monkeypatch.setattr("graphaudit.readers.formats.lines.HEAD_BYTES", 600)


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    def refused(self, *words, follow_with=()):
        """Assert that this is a refusal with these words, and that each command it offers runs.

        The arguments in `follow_with` are added to those commands, to keep them quick.
        """
        assert self.code == 2, self.out
        assert "\nhint: " in self.err
        for word in words:
            assert word in self.err
        hints.follow(run_command, self, *follow_with)
        return True


def run_command(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = command_line.run(list(map(str, arguments)))
    return Outcome(code, out.getvalue(), err.getvalue())


@pytest.fixture
def cli():
    return run_command


@pytest.fixture
def leaks_waived(isolated, tmp_path):
    """Settings under which the models keep an input that a test made the label from."""
    rules = ("feature-leakage", "suspicious-feature", "relation-leakage", "neighbour-label-leakage")
    waivers = (f'[[waive]]\nrule = "{rule}"\nreason = "planted"\n' for rule in rules)
    (tmp_path / "graphaudit.toml").write_text("".join(waivers))
