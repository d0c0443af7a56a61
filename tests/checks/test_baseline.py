import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from support.graphs import PATH, PATH_LABELS, write_folder

from graphaudit.checks import baseline
from graphaudit.checks.baseline import Owner

FILE = Path("b.json")
UPDATE = "--baseline", FILE, "--update-baseline"


def test_two_updates_at_once_are_both_kept(monkeypatch):
    baseline.update_baseline(FILE, {Owner("old", "edges"): {"nodes": 1}}, {})
    both_have_read, read = threading.Barrier(2), baseline.read_baseline

    def read_and_wait(path):
        found = read(path)
        with suppress(threading.BrokenBarrierError):  # the lock keeps the other one out
            both_have_read.wait(0.5)
        return found

    monkeypatch.setattr(baseline, "read_baseline", read_and_wait)
    with ThreadPoolExecutor(2) as pool:
        list(
            pool.map(
                lambda name: baseline.update_baseline(
                    FILE, {Owner(name, "edges"): {"nodes": 1}}, {}
                ),
                "ab",
            )
        )
    assert set(read(FILE).graphs) == {"old", "a", "b"}
    assert list(Path().iterdir()) == [FILE]


def test_a_stale_lock_is_named(cli, monkeypatch):
    monkeypatch.setattr(baseline, "_LOCK_SECONDS", 0)
    with baseline._locked(FILE):
        assert cli("check", "cora", *UPDATE).refused(".b.json.lock")


def test_a_large_baseline_is_read_and_updated(cli):
    assert cli("check", "cora", *UPDATE).code == 0
    figures = baseline.read_baseline(FILE).graphs["cora"]
    baseline.update_baseline(
        FILE, {Owner(f"graph-{at}", "edges"): figures for at in range(4000)}, {}
    )
    assert FILE.stat().st_size > 2**20
    assert cli("check", "cora", *UPDATE).code == cli("check", "cora", "--baseline", FILE).code == 0
    assert len(baseline.read_baseline(FILE).graphs) == 4001


def test_a_baseline_that_could_not_be_read_back_is_not_written(cli):
    assert cli("check", "cora", "--baseline", "b.json.gz", "--update-baseline").refused("b.json.gz")
    assert not list(Path().iterdir())


def test_a_graph_with_errors_keeps_its_entry(cli):
    write_folder("g", [*PATH, (0, 3)], PATH_LABELS)
    assert cli("check", "g", *UPDATE).code == 0
    good = baseline.read_baseline(FILE).graphs["g"]
    write_folder("g", PATH, PATH_LABELS)
    command = "check", "g", "cora", "--require", "edges > 3", *UPDATE
    outcome = cli(*command)
    assert outcome.code == 1 and "The baseline of g was not updated" in outcome.err
    graphs = baseline.read_baseline(FILE).graphs
    assert graphs["g"] == good and "cora" in graphs
    Path("graphaudit.toml").write_text("[[waive]]\nrule = 'requirement'\nreason = 'a toy'\n")
    assert cli(*command).code == 0 and json.loads(FILE.read_text())["graphs"]["g"]["edges"] == 3


def test_a_report_does_not_replace_a_baseline_that_was_not_updated(cli):
    cli("check", "cora", *UPDATE)
    assert cli("check", "cora", "--require", "edges < 3", *UPDATE, "-o", FILE).refused("input")
