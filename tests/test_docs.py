"""The README's commands and the docs' examples run as they are written."""

import re
import shlex
import subprocess
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import typer
import yaml
from pyarrow import csv, dataset, parquet
from support.graphs import ROOT, write_folder

import graphaudit
from graphaudit.checks.rules import RULES
from graphaudit.cli.app import COMMANDS, build_app
from graphaudit.measures.catalogue import FULL, MEASURES
from graphaudit.sources import registry

README = (ROOT / "README.md").read_text()
PAGES = {path: path.read_text() for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}


def blocks(text, language):
    return re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)


def page(name):
    return PAGES[ROOT / "docs" / f"{name}.md"]


def commands(text):
    return [shlex.split(line)[1:] for block in blocks(text, "sh") for line in block.splitlines()]


def job(title):
    """The commands under the README's heading that begins with `title`."""
    return commands(README.split(f"### {title}")[1].split("\n#")[0])


@pytest.fixture
def my_graph():
    graph = graphaudit.synth("sbm", h_adj=-0.2, li=0.5)
    edges = np.column_stack(graph.edges.pairs())
    write_folder("my-graph", edges, graph.labels)
    return edges, graph.labels


def test_the_first_command_prints_what_the_readme_shows(cli):
    printed = cli(*blocks(README, "sh")[0].splitlines()[0].split("/graphaudit ")[1].split()).out
    assert all(piece in printed for piece in blocks(README, "text")[0].split("  ...\n"))


def test_placing_a_dataset_among_the_benchmarks(cli, my_graph, mirror):
    pytest.importorskip("matplotlib")
    assert [cli(*command).code for command in job("Place")] == [0, 0]
    assert "my-graph & 1,000" in Path("table.tex").read_text()
    assert Path("figures/plane.pdf").exists()
    assert "What did the checks find?" in Path("report.html").read_text()


@pytest.fixture
def follows():
    random, nodes = np.random.default_rng(0), 4000
    source = random.integers(nodes, size=40_000)
    target = 4 * random.integers(nodes // 4, size=len(source)) + (source + 1) % 4
    ids, known = (
        np.array([f"user-{n:x}" for n in range(nodes)]),
        random.choice(nodes, nodes // 20, False),
    )
    edges = pa.table({"follower": ids[source], "followed": ids[target], "day": source % 3})
    dataset.write_dataset(
        edges, "follows", format="parquet", partitioning=["day"], partitioning_flavor="hive"
    )
    parquet.write_table(
        pa.table({"user_id": ids[known], "age": known % 50, "segment": known % 4}), "users.parquet"
    )


def test_asking_about_a_gnn_and_direction(cli, follows):
    answer = " ".join(cli(*commands(page("signal"))[-1]).out.split())
    assert "The graph helps" in answer and "Direction helps" in answer


@pytest.mark.skipif(not find_spec("torch_geometric"), reason="needs the pyg extra")
def test_putting_the_answer_to_the_test(cli, follows):
    (command,) = commands(page("probe"))
    assert "Does direction help?" in cli(*command, "--steps", 3, "--runs", 1).out


def test_cleaning_a_dataset_and_failing_a_bad_pull_request(cli, my_graph):
    edges, labels = my_graph
    random = np.random.default_rng(0)
    write_folder("draft", edges, labels)
    nodes = {
        "id": np.arange(len(labels)),
        "label": labels,
        "split": random.choice(["train", "valid", "test"], len(labels)),
        "size": random.normal(size=len(labels)),
        "leak": 10 * labels,
    }
    csv.write_csv(pa.table(nodes), "draft/labels.csv")
    outcomes = [cli(*command) for command in job("Clean")]
    assert [outcome.code for outcome in outcomes] == [1, 0, 0, 0, 0]
    assert "feature-leakage" in outcomes[0].out and "'leak'" in outcomes[2].out
    cleaned = csv.read_csv("clean/nodes.csv")
    shuffled = pa.array(random.permutation(labels))
    csv.write_csv(cleaned.drop_columns("label").append_column("label", shuffled), "clean/nodes.csv")
    outcome = cli(*job("Clean")[-1])
    assert outcome.code == 1 and "::error file=clean,title=draft%3A drift" in outcome.out


def test_the_table_examples(cli, my_graph):
    assert [cli(*command).code for command in commands(page("reports"))] == [0, 0]
    assert "Two graphs" in Path("table.tex").read_text() and Path("refs.bib").exists()


def test_the_settings_and_ci_examples(cli, my_graph):
    Path("graphaudit.toml").write_text(blocks(page("check"), "toml")[0])
    assert cli("check", "my-graph", "--update-baseline").code == 0
    workflow, hook = map(yaml.safe_load, blocks(page("check"), "yaml"))
    for line in (
        workflow["jobs"]["check"]["steps"][-1]["run"],
        hook["repos"][0]["hooks"][0]["entry"],
    ):
        assert cli(*shlex.split(line)[1:]).code == 0


def test_the_card_example():
    Path("data").mkdir()
    Path("data/follows.csv").write_text("a,b\nb,c\n")
    Path("data/users.csv").write_text("user,age,segment\na,1,x\nb,2,y\nc,3,unknown\n")
    Path("c.yaml").write_text(blocks(page("cards"), "yaml")[0])
    result = graphaudit.stats("c.yaml")
    assert (result.name, result.classes, result.unlabelled_nodes) == ("shop", 2, 1)


def test_the_python_example():
    exec(blocks(page("api"), "python")[0], {})
    assert "Mine" in Path("table.tex").read_text()


def code_words(text):
    """The whole words that are set as code. Prose and parts of longer names document nothing."""
    code = re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL)
    return set(re.findall(r"[\w-]+", " ".join(code)))


def test_only_whole_words_in_code_count_as_documented():
    assert code_words("a table, `--label-col X` and `h_adj_se`") == {"--label-col", "X", "h_adj_se"}


def test_everything_is_documented():
    documented = code_words("\n".join(PAGES.values()))
    commands = typer.main.get_command(build_app()).commands.values()
    options = {p.opts[-1] for command in commands for p in command.params if p.opts[0][0] == "-"}
    assert [
        word
        for word in (*COMMANDS, *options, *RULES, *MEASURES, *FULL, *graphaudit.__all__)
        if word not in documented
    ] == []
    real = next(line for line in page("benchmarks").splitlines() if line.startswith("| The real"))
    tested = {name for name in registry.names() if registry.card(name).tested_on == "real files"}
    assert set(real.split("|")[2].replace(",", "").split()) == tested


def anchors(text):
    titles = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_lead_somewhere():
    for path, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = path.parent / file if file else path
            assert target.exists(), f"{path.name}: {file}"
            assert not anchor or anchor in anchors(target.read_text()), f"{path.name}: #{anchor}"


def test_the_readme_lists_every_page():
    assert [path.name for path in PAGES if f"(docs/{path.name})" not in README] == ["README.md"]


@pytest.mark.skipif(not find_spec("hatchling"), reason="needs the dev extra")
def test_a_wheel_finds_its_registry_and_cora(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall()
    code = "import graphaudit as g; print(g.__file__, g.stats('cora').edges)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        str(tmp_path / "graphaudit" / "__init__.py"),
        "5278",
    ]


@pytest.mark.slow
def test_finding_the_relation_that_predicts_fraud(cli, shared):
    subprocess.run(
        [sys.executable, shared.parent / "make_fraud.py"], check=True, capture_output=True
    )
    Path("fraud/fraud.sqlite").rename("shop.sqlite")
    ranked, scored = (" ".join(cli(*line).out.split()) for line in job("Find"))
    assert "Build on 'user_devices'" in ranked and "relation that helps is 'user_devices'" in scored
