import os
import re
import select
import subprocess
import sys
from pathlib import Path

import pytest
from support.graphs import PATH, PATH_LABELS, write_folder

import graphaudit
from graphaudit.cli.app import COMMANDS

MAIN = [sys.executable, "-m", "graphaudit"]


def imported(*arguments):
    report = subprocess.run(
        [sys.executable, "-X", "importtime", *MAIN[1:], *arguments],
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    return {line.split("|")[-1].strip().split(".")[0] for line in report.splitlines()}


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["probe", "--help"]])
def test_help_loads_no_numeric_library(arguments):
    assert not imported(*arguments) & {"numpy", "scipy", "pyarrow", "torch", "pandas", "duckdb"}


@pytest.mark.parametrize("command", ["stats", "table", "directed", "check"])
def test_commands_load_only_what_they_use(command):
    heavy = {"scipy", "torch", "pandas", "duckdb", "requests", "networkx", "matplotlib"}
    for_features = {"scipy"} if command == "check" else set()
    assert not imported(command, "cora") & {*heavy - for_features, "pyarrow"}
    assert not imported(command, write_folder("g", PATH, list("aabb"))) & heavy


def test_only_probe_imports_torch():
    for arguments in (
        ["check", "cora"],
        ["fetch"],
        ["stats", "cora", "--full"],
        ["synth", "in-out", "-o", "g"],
    ):
        assert "torch" not in imported(*arguments)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(cli, command):
    assert f"graphaudit {command} " in cli(command, "--help").out.partition("Examples:")[2]


def headings(text):
    return re.findall(r"^(\w.*):$", text, re.MULTILINE)


def test_help_is_grouped_and_fits_80_columns(cli):
    assert headings(cli("-h").out) == ["Options", "Measure", "Decide", "Audit", "Data"]
    assert {"Training", "Columns", "Engine", "Output"} < set(headings(cli("probe", "-h").out))
    for command in COMMANDS:
        assert max(map(len, cli(command, "-h").out.splitlines())) <= 80


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_installing_completion_twice_loads_it_once(cli, monkeypatch, tmp_path, shell):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setenv("SHELL", f"/bin/{shell}")
    Path(".bashrc").write_text("mine")
    assert cli("--install-completion").code == cli("--install-completion", shell).code == 0
    (script,) = tmp_path.rglob("*graphaudit*")
    assert f"{shell}_complete" in script.read_text()
    assert script.read_text().strip() == cli("--show-completion").out.strip()
    assert Path(".bashrc").read_text().startswith("mine")
    assert Path(".bashrc").read_text().count("source") == (1 if shell == "bash" else 0)
    assert cli("--install-completion", "csh").refused("bash, zsh, fish")


def test_the_order_of_options_does_not_show_in_a_drawn_folder(cli):
    nodes, share = ("--nodes", 50), ("--homophily", 0.5)
    cli("synth", "uniform", *nodes, *share, "--degree", 2, "-o", "a/g")
    cli("synth", "uniform", "--degree", 2, *share, *nodes, "-o", "b/g")
    assert Path("a/g/card.yaml").read_text() == Path("b/g/card.yaml").read_text()


def test_version(cli):
    assert cli("--version").out == f"graphaudit {graphaudit.__version__}\n"


@pytest.mark.parametrize(
    "arguments",
    [
        ["stats"],
        ["stat", "cora"],
        ["stats", "cora", "--lables", "x"],
        ["stats", "cora", "--digits", "x"],
        ["stats", "cora", "--engine", "x"],
        ["stats", "cora", "--bins", "1"],
    ],
)
def test_usage_errors_have_a_hint(cli, arguments):
    assert cli(*arguments).refused("error: ")


def test_a_bug_is_not_a_traceback(cli, monkeypatch):
    monkeypatch.delenv("GRAPHAUDIT_DEBUG")
    monkeypatch.setattr("graphaudit.commands.stats.compute_stats", None)
    assert cli("stats", "cora").refused("Unexpected TypeError", "GRAPHAUDIT_DEBUG")


@pytest.mark.parametrize(("request_", "kind"), [("bash_complete", "plain,"), ("complete_bash", "")])
def test_completion_offers_dataset_names(request_, kind):
    asked = {
        "_GRAPHAUDIT_COMPLETE": request_,
        "COMP_WORDS": "graphaudit stats twitch-e",
        "COMP_CWORD": "2",
    }
    assert subprocess.check_output(MAIN, env=os.environ | asked, text=True).split() == [
        f"{kind}twitch-en",
        f"{kind}twitch-es",
    ]


@pytest.mark.parametrize("arguments", [["check", "cora"], ["--help"]])
def test_a_closed_pipe_ends_quietly(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    outcome = subprocess.run([*MAIN, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert outcome.stderr == b"" and outcome.returncode == 141


def test_long_work_draws_a_bar_on_a_terminal_and_not_on_stdout():
    pty = pytest.importorskip("pty")
    code = "from graphaudit import progress; from graphaudit.cli import console\n"
    code += "with console.working(), progress.task('Reading [edges]', 4) as advance:"
    code += " advance(1); input()"
    terminal, child = pty.openpty()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": child}
    command, drawn = [sys.executable, "-c", code], b""
    with subprocess.Popen(command, env=os.environ | {"TERM": "xterm"}, **pipes) as process:
        while b"25%" not in drawn and select.select([terminal], [], [], 60)[0]:
            drawn += os.read(terminal, 10_000)
        printed, _ = process.communicate(b"\n")
    os.close(child)
    os.close(terminal)
    assert printed == b"" and b"Reading [edges]" in drawn and b"25%" in drawn


def test_a_loaded_graph_takes_no_reading_options():
    with pytest.raises(graphaudit.GraphAuditError, match="already read"):
        graphaudit.stats(graphaudit.load(PATH, PATH_LABELS), label_col="x")
    with pytest.raises(graphaudit.GraphAuditError, match="did you mean label_col"):
        graphaudit.stats("cora", labelcol="x")


@pytest.mark.parametrize(
    ("flags", "value"), [([], None), (["--exact-ids", "--literal-quotes"], True)]
)
def test_an_absent_flag_leaves_the_choice_to_the_card(cli, monkeypatch, flags, value):
    given, result = {}, graphaudit.stats("cora")
    monkeypatch.setattr("graphaudit.stats", lambda _, **options: given.update(options) or result)
    assert cli("stats", "cora", *flags).code == 0
    assert given["exact_ids"] is value and given["literal_quotes"] is value
    assert given["missing"] is None and given["directed"] is None
    assert cli("stats", "cora", "--undirected").code == 0 and given["directed"] is False
