"""Output is private while it is written, replaced whole, and never opened to more users."""

import errno
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from support.graphs import PATH, PATH_LABELS, write_folder

import graphaudit
from graphaudit import manifest, storage
from graphaudit.errors import UsageError

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and signals")

# Replaces the folder `out`, and sends itself a signal after the given number of steps.
INTERRUPTED_WRITER = """
import os, sys
from pathlib import Path
from graphaudit import manifest

number, steps = map(int, sys.argv[1:])

def step():
    global steps
    steps -= 1
    if steps == 0:
        os.kill(os.getpid(), number)

def counted(function):
    def call(*arguments, **options):
        function(*arguments, **options)
        step()
    return call

with manifest.replacing_folder(Path("out")) as folder:
    for name in "ab":
        (folder / name).write_text("new")
    step()
    os.rename, os.replace, os.unlink = map(counted, (os.rename, os.replace, os.unlink))
"""


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def modes(folder):
    return {mode(path) for path in [Path(folder), *Path(folder).rglob("*")]}


def write_source(file_mode=0o644):
    write_folder("g", [*PATH, (0, 0)], PATH_LABELS)
    for path in Path("g").iterdir():
        path.chmod(file_mode)


def write_old_copy():
    with manifest.replacing_folder(Path("out")) as folder:
        for name in "ab":
            (folder / name).write_text("old")


def interrupt(number, steps):
    command = [sys.executable, "-c", INTERRUPTED_WRITER, str(int(number)), str(steps)]
    assert subprocess.run(command, check=False).returncode == -number


def copy_contents():
    manifest.check_replaceable(Path("out"))
    return [Path("out", name).read_text() for name in "ab"]


@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize(
    ("inputs", "expected"),
    [(0o600, {0o700, 0o600}), (0o640, {0o750, 0o640}), (0o644, {0o755, 0o644})],
)
def test_a_copy_is_as_private_as_its_inputs(inputs, expected, exists):
    write_source(inputs)
    if exists:
        Path("out").mkdir(mode=max(expected))
    graphaudit.fix("g", "out")
    assert modes("out") == expected


def test_inputs_in_a_private_folder_are_private():
    write_source()
    Path("g").chmod(0o700)
    graphaudit.fix("g", "out")
    assert modes("out") == {0o700, 0o600}


def test_a_replaced_copy_keeps_its_modes_even_for_added_files():
    write_folder("g", PATH, PATH_LABELS)
    graphaudit.fix("g", "out")
    for path in [Path("out"), *Path("out").rglob("*")]:
        path.chmod(0o700 if path.is_dir() else 0o600)
    write_source()  # the self-loop adds a file to the ledger
    graphaudit.fix("g", "out")
    assert Path("out/ledger/removed-edges.csv").exists() and modes("out") == {0o700, 0o600}


def test_synth_keeps_the_mode_of_its_folder():
    Path("out").mkdir(mode=0o700)
    graphaudit.synth("sbm", h_adj=-0.2, li=0.5, nodes=400, output="out")
    assert mode("out") == 0o700


def test_a_new_table_of_nodes_is_as_private_as_its_inputs(cli):
    write_source(0o600)
    assert cli("stats", "g", "--per-node", "nodes.csv").code == 0
    assert mode("nodes.csv") == 0o600


def test_a_file_is_private_while_it_is_written_and_then_keeps_its_mode():
    Path("report").write_text("old")
    Path("report").chmod(0o640)
    with storage.replacing(Path("report")) as temporary:
        temporary.write_text("new")
        (scratch,) = Path().glob(".*")
        assert mode(scratch) == 0o700
    assert mode("report") == 0o640 and list(Path().iterdir()) == [Path("report")]


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="needs to change groups")
def test_group_access_is_not_passed_to_another_group():
    write_source(0o640)
    for path in Path("g").iterdir():
        os.chown(path, -1, 4242)
    Path("kept").mkdir(mode=0o750)
    os.chown("kept", -1, 4242)
    graphaudit.fix("g", "out"), graphaudit.fix("g", "kept")
    assert modes("out") == {0o700, 0o600}
    assert (mode("kept"), Path("kept").stat().st_gid) == (0o750, 4242)


@pytest.mark.parametrize("steps", [2, 3, 4])
def test_sigterm_during_the_swap_leaves_one_whole_copy(steps):
    write_old_copy()
    interrupt(signal.SIGTERM, steps)
    assert copy_contents() == ["new", "new"]


@pytest.mark.parametrize(("steps", "survivor"), [(1, "old"), (2, "old"), (3, "new"), (4, "new")])
def test_the_next_run_cleans_up_after_a_kill_even_if_it_fails(steps, survivor):
    write_old_copy()
    interrupt(signal.SIGKILL, steps)
    assert list(Path().glob(".*"))
    with pytest.raises(ZeroDivisionError), manifest.replacing_folder(Path("out")):
        raise ZeroDivisionError
    assert copy_contents() == [survivor] * 2 and list(Path().iterdir()) == [Path("out")]


def test_the_only_copy_stays_if_its_name_has_been_taken():
    write_old_copy()
    interrupt(signal.SIGKILL, 2)
    Path("out").write_text("something else")
    storage.write_text(Path("other"), "text")
    assert [path.read_text() for path in Path().glob(".*/old/out/a")] == ["old"]


def test_a_live_run_keeps_its_scratch():
    with storage.replacing(Path("report")) as temporary:
        temporary.write_text("slow")
        storage.write_text(Path("report"), "quick")
    assert Path("report").read_text() == "slow"


def test_a_write_error_is_reported_as_itself(monkeypatch):
    def disk_full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write_source()
    write_old_copy()
    monkeypatch.setattr("pyarrow.csv.write_csv", disk_full)
    with pytest.raises(UsageError, match=r"^out could not be written: No space left"):
        graphaudit.fix("g", "out")
    assert copy_contents() == ["old", "old"] and not list(Path().glob(".*"))
