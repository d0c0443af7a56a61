import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.graphs import PATH, PATH_LABELS, write_folder

import graphaudit


@pytest.fixture
def graph():
    Path(".git").mkdir()
    return write_folder("g", PATH, PATH_LABELS)


@pytest.mark.parametrize(
    ("requirement", "code"),
    [
        ("h_adj < 0.2", 1),
        ("h_adj>0.3", 0),
        ("nodes == 4", 0),
        ("self_loops != 0", 1),
        ("h_node >= 0.75", 0),
        ("diameter <= 3", 0),
        ("target_assortativity > -1", 1),
    ],
)
def test_requirements(cli, graph, requirement, code):
    assert cli("check", graph, "--require", "edges = 3", "--require", requirement).code == code


def test_an_undefined_measure_fails_its_requirement():
    for comparison in ("<", ">", "!="):
        found = graphaudit.check(PATH, [0] * 4, require=f"h_adj {comparison} 0.2").findings
        assert any(
            f.rule == "requirement" and "undefined (there is only one class)" in f.message
            for f in found
        )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("h_ajd < 1", "did you mean h_adj"),
        ("__import__('os')", "not a requirement"),
        ("h_adj < nan", "not a requirement"),
    ],
)
def test_bad_requirements(cli, graph, text, words):
    assert cli("check", graph, "--require", text).refused(words)


def test_strict_makes_warnings_fail(cli, graph):
    assert [cli("check", graph, *flag).code for flag in ([], ["--strict"])] == [0, 1]


def test_drift(cli, graph):
    command = "check", graph, "--baseline", "b.json"
    assert cli(*command).refused("--update-baseline")
    assert cli("check", "cora", *command[2:], "--update-baseline").code == 0
    assert "not in the baseline" in cli(*command).out
    assert cli(*command, "--update-baseline").code == cli(*command).code == 0
    assert set(json.loads(Path("b.json").read_text())["graphs"]) == {"cora", "g"}
    write_folder("g", [*PATH, (0, 3)], PATH_LABELS)
    outcome = cli(*command)
    assert outcome.code == 1 and "edges went from 3 to 4" in outcome.out
    assert cli(*command, "--tolerance", 0.5).code == 0


def test_a_file_that_is_not_a_baseline_is_not_overwritten(cli, graph):
    Path("b.json").write_text('{"mine": 1}')
    assert cli("check", graph, "--baseline", "b.json", "--update-baseline").refused("b.json")
    assert Path("b.json").read_text() == '{"mine": 1}'


@pytest.mark.parametrize(
    ("name", "prefix"), [("graphaudit.toml", ""), ("pyproject.toml", "tool.graphaudit.")]
)
def test_settings_and_waivers(cli, graph, name, prefix, monkeypatch):
    Path(name).write_text(
        f"{prefix}strict = true\n{prefix}require = ['nodes > 9']\n"
        f"{prefix}thresholds.tiny-class = 2\n"
        f"[[{prefix}waive]]\nrule = 'requirement'\ngraph = 'g'\nreason = 'a toy'\n"
        f"[[{prefix}waive]]\nrule = 'uninformative-graph'\nreason = 'a toy'\n"
    )
    monkeypatch.chdir(graph)
    outcome = cli("check", ".")
    assert outcome.code == 0 and "Waived: a toy" in outcome.out
    assert cli("check", ".", "--name", "other").code == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("strikt = true", "did you mean strict"),
        ("strict = 'yes'", "true or false"),
        ("tolerance = nan", "at least 0"),
        ("[thresholds]\ntwins = 1", "unknown key"),
        ("[[waive]]\nrule = 'drift'", "without a reason"),
        ("[[waive]]\nrule = 'drfit'\nreason = 'x'", "did you mean drift"),
        ("waive = ['drift']", "table"),
        ("= 1", "line 1"),
        ("thresholds.twin_share = 20", "from 0 to 1"),
    ],
)
def test_bad_settings(cli, graph, text, words):
    Path("graphaudit.toml").write_text(text)
    assert cli("check", graph).refused("graphaudit.toml", words)


def test_formats_for_ci(cli, graph):
    name = "a<b>&,\n::error::100%"
    command = "check", graph, "--require", "nodes > 9", "--name", name
    found = cli(*command, "--format", "json").json
    assert (found["schema"], found["passed"], found["findings"][0]["rule"]) == (
        1,
        False,
        "requirement",
    )
    assert cli(*command, "-o", "r.xml").code == 1
    suite = ElementTree.parse("r.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("30", "1") and suite.get(
        "name"
    ).startswith("a<b>&")
    lines = cli(*command, "--format", "github").out.splitlines()
    assert lines[0].startswith(
        "::error file=g,title=a<b>&%2C\\n%3A%3Aerror%3A%3A100%25%3A requirement::nodes > 9"
    )
    assert sum(line.startswith("::error") for line in lines) == 1
    assert "a\\<b\\>" in cli(*command, "--format", "markdown").out


def test_an_unreadable_source_is_not_a_pass(cli, graph):
    outcome = cli("check", graph, "gone.csv", "--format", "json")
    assert outcome.code == 2 and [one["passed"] for one in outcome.json] == [True, False]
    assert cli("check", "gone.csv", "-o", "r.xml").code == 2
    assert ElementTree.parse("r.xml").find("testsuite").get("errors") == "1"


def test_a_check_that_did_not_run_is_not_a_pass(cli, graph):
    cli("check", graph, "-o", "r.xml")
    assert cli("check", graph, "--baseline", "gone.json", "-o", "r.xml").code == 2
    assert ElementTree.parse("r.xml").find("testsuite").get("errors") == "1"
    assert graphaudit.check(graph) and not graphaudit.check(graph, strict=True)
    with pytest.raises(graphaudit.GraphAuditError, match="no graph"):
        graphaudit.check_table([])


def test_a_report_does_not_replace_the_baseline(cli, graph):
    assert cli(
        "check", graph, "--baseline", "b.json", "--update-baseline", "-o", "b.json"
    ).refused()
    assert cli("check", graph, "--baseline", "b.json").code == 0
