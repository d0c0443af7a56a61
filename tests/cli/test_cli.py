import os
import re
import select
import subprocess
import sys
from pathlib import Path

import pytest
from support.graphs import PATH, PATH_LABELS, write_folder, write_rows

import graphaudit
from graphaudit.cli.app import COMMANDS
from graphaudit.cli.console import print_error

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


@pytest.mark.slow
def test_the_leak_rules_do_not_load_pandas():
    """PyArrow imports pandas as soon as it is given a Python list or scalar."""
    nodes = range(200)
    header = ["id", "label", "amount", "seen", "signup_at", "is_active", "plan", "note"]
    rows = [
        (
            node,
            node % 2,
            f"${node * 37 % 101}.50",
            f"{node % 27 + 1} Jan 2020",
            f"2020-02-{node % 19 + 10}",
            ("true", "false", "")[node % 3],
            "abcde"[node % 5],
            f"a note on the customer number {node}",
        )
        for node in nodes
    ]
    Path("shop").mkdir()
    write_rows("shop/nodes.csv", rows, header)
    write_rows("shop/edges.csv", [(node, node * node % 199) for node in nodes], ["src", "dst"])
    assert "pandas" not in imported("check", "shop")


@pytest.mark.slow
def test_only_probe_imports_torch():
    for arguments in (
        ["check", "cora"],
        ["fetch"],
        ["stats", "cora", "--full"],
        ["synth", "in-out", "-o", "g"],
    ):
        assert "torch" not in imported(*arguments)


def test_rich_is_not_imported_without_help():
    assert "rich" not in imported("stats", "cora") | imported("--version")


@pytest.fixture
def help_of(cli, monkeypatch):
    """The help page at 80 columns, without the colours that Typer turns on under CI."""
    monkeypatch.setenv("COLUMNS", "80")
    return lambda *command: re.sub(r"\x1b\[[\d;]*m", "", cli(*command, "-h").out)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_fits_80_columns(help_of, command):
    page = help_of(command)
    assert f"graphaudit {command} " in page.partition("Examples:")[2]
    assert max(map(len, page.splitlines())) <= 80 and "…" not in page


def panels(page):
    return re.findall(r"^╭─ (.*?) ─", page, re.MULTILINE)


def test_help_is_grouped(help_of):
    assert panels(help_of()) == ["Options", "Measure", "Decide", "Audit", "Data"]
    assert {"Training", "Columns", "Engine", "Output"} < set(panels(help_of("probe")))


@pytest.mark.parametrize(
    ("commands", "words"),
    [
        ("signal features probe suspects diff fix report synth", "--master duckdb spark"),
        ("stats table directed relations signal diff fix report fetch", "junit github"),
        ("directed relations", "--features --feature-cols --splits"),
        ("report", "latex csv"),
        ("fix", "--relation --since --until"),
        ("synth", "--weight-col --engine"),
        ("fetch", "--digits --show-ids"),
    ],
)
def test_help_omits_what_a_command_cannot_apply(help_of, commands, words):
    assert set(words.split()) <= set(re.findall(r"[\w-]+", help_of("check")))
    for command in commands.split():
        assert not set(words.split()) & set(re.findall(r"[\w-]+", help_of(command)))


def test_a_command_without_a_sql_engine_still_takes_engine_memory(cli):
    assert cli("diff", "cora", "cora", "--engine", "memory").code == 0
    assert cli("diff", "cora", "cora", "--engine", "duckdb").refused("diff")
    assert cli("diff", "cora", "cora", "--master", "local").refused("--master", "diff --help")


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
        ["stats", "cora", "--digits", "18"],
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


def test_a_typo_gets_a_suggestion_and_stays_text(cli):
    assert cli("stat", "cora").refused("did you mean stats")
    assert cli("stats", "cora", "--lables", "x").refused("--labels")
    assert cli("stats", "cora", "[bold]:smile:[/x]").refused("[bold]:smile:[/x]")


@pytest.mark.parametrize(("error", "code"), [(BrokenPipeError, 141), (EOFError, 2)])
def test_typer_does_not_turn_an_error_into_exit_1(cli, monkeypatch, error, code):
    def fail(*arguments, **options):
        raise error

    monkeypatch.delenv("GRAPHAUDIT_DEBUG")
    monkeypatch.setattr("graphaudit.stats", fail)
    outcome = cli("stats", "cora")
    assert outcome.code == code and ("Unexpected EOFError" in outcome.err) == (code == 2)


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
    code += "with console.showing_progress(), progress.task('Reading [edges]', 4) as advance:"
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
    monkeypatch.setattr("graphaudit.stats", lambda *_, **options: given.update(options) or result)
    assert cli("stats", "cora", *flags).code == 0
    assert given["exact_ids"] is value and given["literal_quotes"] is value
    assert given["missing"] is None and given["directed"] is None
    assert cli("stats", "cora", "--undirected").code == 0 and given["directed"] is False


@pytest.mark.parametrize(
    ("arguments", "beginning"),
    [
        ("table cora absent.csv", "absent.csv does not exist."),
        ("check cora absent/", "absent/ does not exist."),
        ("fetch absent cora", "'absent' is neither"),
        ("check absent.csv --format junit", "absent.csv does not exist."),
    ],
)
def test_an_error_names_its_source_once(cli, arguments, beginning):
    result = cli(*arguments.split())
    assert result.code == 2
    assert f"error: {beginning}" in result.err


@pytest.mark.parametrize("source", ["data", "a", "exist"])
def test_an_error_is_prefixed_unless_it_begins_with_the_whole_name(capsys, source):
    print_error(graphaudit.GraphAuditError("data.csv does not exist.", "check the path"), source)
    assert capsys.readouterr().err.startswith(f"error: {source}: data.csv does not exist.")
