"""`report`: the page, the card, Croissant, and tables and figures for papers."""

import hashlib
import json
import re
import shlex
import shutil
import subprocess
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import yaml
from support.planted import RULES, clean_data

import graphaudit
from graphaudit.commands.report_sections import mixing_charts
from graphaudit.render import charts
from graphaudit.render.document import Point, ScatterPlot
from graphaudit.render.marks import CHAR_WIDTH, TextMark

HOSTILE = '<script src="http://127.0.0.1:9/x.js"></script>{{ 1 }}$\\&_%' + "w" * 150


def folder(data):
    Path("my data").mkdir()
    data.nodes.assign(a=data.x[:, 0], b=data.x[:, -1]).to_csv("my data/nodes.csv", index=False)
    data.edges.to_parquet("my data/edges.parquet")
    return "my data"


def test_the_first_screen_names_the_leak_and_its_commands_fix_it(cli):
    data = clean_data(0)
    RULES["feature-leakage"](data)
    data.x[:, -1] = data.nodes["label"]
    found = graphaudit.report(folder(data), feature_cols="a,b")
    trust, gain, step = found.answers
    assert "Labels leak through a feature." in trust.in_full
    assert "Left out for suspected leakage: 'b'." in gain.in_full
    assert "Findings" not in found.render()
    assert [cli(*shlex.split(command)[1:]).code for command in step.commands] == [0, 0]
    cleaned = Path("cleaned.html").read_text()
    # The columns are the feature a and the edges' attribute.
    assert "Tested: leaks in 2 columns" in cleaned and "Labels leak" not in cleaned
    assert cli(*shlex.split(found.command)[1:]).code == 0
    page = Path("report.html").read_text()
    assert page == found.render("html")
    assert hashlib.sha256(Path("my data/nodes.csv").read_bytes()).hexdigest() in page


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_the_answer_follows_the_labels(is_shuffled):
    data = clean_data(0)
    labels = data.random.permutation(data.nodes["label"]) if is_shuffled else data.nodes["label"]
    found = graphaudit.report(data.edges, np.array(labels))
    assert (found.answers[1].verdict == "Yes.") != is_shuffled
    assert found.command is None and found.not_run["time"] == "no dates were found or given"
    ratios = np.array(next(mixing_charts(found.stats)).values)
    assert (ratios.diagonal().min() > 1.5) != is_shuffled
    assert json.loads(found.render("json"))["stats"]["measures"] == found.stats.measures


def test_the_card_states_only_what_it_was_told():
    source = folder(clean_data(0))
    text = graphaudit.report(source).render("markdown")
    assert "license" not in yaml.safe_load(text.split("---\n")[1]) and "Licence" not in text
    assert {"license", "description", "citeAs"}.isdisjoint(graphaudit.croissant(source).to_dict())
    Path("c.yaml").write_text(
        "edges: my data\nlicence: CC BY 4.0\ncitation: Our paper\nname: '--- a: b'"
    )
    text = graphaudit.report("c.yaml").render("markdown")
    front = yaml.safe_load(text.split("---\n")[1])
    assert (front["license"], front["pretty_name"]) == (
        "cc-by-4.0",
        "--- a: b",
    ) and "Our paper" in text


@pytest.mark.filterwarnings("ignore")
def test_mlcroissant_reads_the_records(cli):
    mlcroissant = pytest.importorskip("mlcroissant")
    data = clean_data(0)
    Path("out").mkdir()
    assert cli("report", folder(data), "--format", "croissant", "-o", "out/c.json").code == 0
    dataset = mlcroissant.Dataset("out/c.json")
    edges, nodes = (list(dataset.records(one.uuid)) for one in dataset.metadata.record_sets)
    assert [next(iter(row.values())) for row in edges] == data.edges["source"].tolist()
    assert [row["nodes-2-rows/label"] for row in nodes] == data.nodes["label"].tolist()
    mlcroissant.Dataset(graphaudit.croissant("cora").to_dict())


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_the_page_fetches_nothing_and_does_not_scroll_sideways():
    api = pytest.importorskip("playwright.sync_api")
    data = clean_data(0)
    labels = {
        "hostile": HOSTILE + data.nodes["label"].astype(str),
        "many": data.nodes["id"] % 200,
        "quantity": data.nodes["born"],
    }
    with api.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for kind, values in labels.items():
            nodes = data.nodes.assign(label=values)
            found = graphaudit.report(data.edges, nodes, name=HOSTILE, node_time_col="born")
            found.save(path := Path(f"{kind}.html").resolve())
            for width in (390, 1280):
                page, asked = browser.new_page(viewport={"width": width, "height": 800}), []
                page.on("request", lambda request, asked=asked: asked.append(request.url))
                page.goto(path.as_uri())
                assert asked == [path.as_uri()] and page.locator("script").count() == 0
                assert page.evaluate("document.documentElement.scrollWidth") <= width
                assert page.locator("svg").count() == page.locator("svg[aria-label]").count() > 0
        browser.close()


@pytest.mark.skipif(not shutil.which("bibtex"), reason="bibtex is not installed")
def test_latex_floats_fit_the_page_and_cite(cli):
    Path("r.bib").write_text("@misc{mine, title = {Kept}}\n")
    jobs = [
        ["table"],
        ["table", "--columns", "all"],
        ["table", "--full"],
        ["stats", "--full"],
        ["signal"],
    ]
    tables = [
        cli(*job, "cora", "--format", "latex", "--caption", f"{at} of 5%", "--bib", "r.bib").out
        for at, job in enumerate(jobs)
    ]
    graph = graphaudit.load("cora")
    wide = graphaudit.table({f"{at}{HOSTILE[: at * 9]}": graph for at in range(8)}, columns="all")
    tables += [
        wide.render("latex"),
        graphaudit.table(["cora"] * 60).render("latex", caption="Long"),
    ]
    tables.append(graphaudit.table(["cora"] * 14, transpose=True).render("latex"))
    Path("t.tex").write_text(
        "\\documentclass{article}\\usepackage{booktabs}\\begin{document}\n"
        + "\n\n".join(tables)
        + "\\nocite{mine}\\bibliographystyle{plain}\\bibliography{r}\\end{document}"
    )
    latex = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"]
    for command in (latex, ["bibtex", "t"], latex, latex):
        assert subprocess.run(command, capture_output=True).returncode == 0
    assert not re.findall(
        "Overfull.*|.*undefined.*|Float too large", Path("t.log").read_text(errors="replace")
    )
    assert "2,708" in tables[0] and "Kept" in Path("t.bbl").read_text()


def test_values_that_differ_get_the_digits_to_show_it():
    data = clean_data(0)
    found = graphaudit.stats(data.edges, data.random.permutation(data.nodes["label"]), full=True)
    row = next(line for line in found.render().splitlines() if line.startswith("li_edge"))
    assert len(set(row.split()[1:])) > 2
    assert re.search(r"^li_edge( +0\.00){4}$", found.render(digits=2), re.MULTILINE)


@pytest.mark.parametrize("width", [350, 640])
def test_names_in_the_scatter_plot_never_overlap(width):
    places = np.random.default_rng(0).normal(0.1, 0.05, (40, 2))
    points = [
        Point(f"graph-{at}", *place, measured=at < 20, is_own=at < 3)
        for at, place in enumerate(places)
    ]
    marks = charts.draw(ScatterPlot(points), width).marks
    names = [
        mark for mark in marks if isinstance(mark, TextMark) and mark.text.startswith("graph-")
    ]
    assert [name.text for name in names if name.colour == "accent"] == [
        "graph-0",
        "graph-1",
        "graph-2",
    ]
    for a, b in combinations(names, 2):
        assert (
            abs(a.y - b.y) >= 12 or abs(a.x - b.x) >= CHAR_WIDTH * (len(a.text) + len(b.text)) / 2
        )


def test_a_waived_leak_stays_on_the_first_screen():
    data = clean_data(0)
    data.x[:, -1] = data.nodes["label"]
    Path("w.toml").write_text("[[waive]]\nrule = 'feature-leakage'\nreason = 'known early'")
    found = graphaudit.report(folder(data), feature_cols="a,b", config="w.toml")
    trust, gain, step = found.answers
    assert (
        trust.verdict == "A score is near-perfect."
        and "known early" in trust.text
        and "leak" in gain.verdict
    )
    assert "--config w.toml" in found.command and "--config w.toml" in step.commands[0]
