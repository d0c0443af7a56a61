import csv
import io
import pickle
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.graphs import PATH, PATH_LABELS, write_folder

import graphaudit
from graphaudit.render.terminal import lines

NAMES = [
    "my_graph & 50%",
    "=1+1",
    "[a]{b}#$~^\\input{x}",
    "*é--ß 图 😀",
    "<script>|`x`",
    "\x1b[31m\n::error::x",
]


@pytest.fixture
def awkward():
    return dict.fromkeys(
        NAMES,
        graphaudit.load(
            [*PATH, (3, 0), (0, 2)], [*NAMES[:2], *NAMES[-2:], NAMES[0]], label_type="classes"
        ),
    )


def reports(sources):
    first = next(iter(sources.values()))
    return [
        *(graphaudit.table(sources, transpose=flag) for flag in (False, True)),
        graphaudit.stats(first, name=NAMES[-1], full=True),
        graphaudit.directed(first, name=NAMES[2], hops=3),
        graphaudit.directed_table(sources),
        graphaudit.check_table(sources),
        graphaudit.verify(["cora"]),
    ]


def test_stats_of_cora_fits_80_columns(cli):
    text = cli("stats", "cora").out
    assert text.startswith("cora: 2,708 nodes, 5,278 edges, 7 classes\nHomophilous (h_adj 0.77)")
    for command in (
        ["stats", "cora", "--full"],
        ["directed", "cora", "--hops", 3],
        ["stats", write_folder("g", PATH, [0] * 5), "--full"],
    ):
        assert max(map(len, cli(*command).out.splitlines())) <= 80


def test_table_of_cora(cli):
    assert cli("table").out.splitlines()[2].split() == [
        "cora",
        "2,708",
        "5,278",
        "7",
        "0.81",
        "0.83",
        "0.77",
        "0.77",
        "0.59",
        "0.61",
    ]
    assert cli("table", "--columns", "h_adj,diameter", "--digits", 4).out.splitlines()[
        2
    ].split() == ["cora", "0.7711", "19"]
    assert len(cli("table", "--columns", "all").out.splitlines()[0].split()) == 15
    assert cli("table", "--transpose").out.splitlines()[2].split() == ["nodes", "2,708"]
    assert cli("table", "--columns", "h_ajd").refused("did you mean h_adj")


@pytest.mark.parametrize("columns", [None, "all"])
def test_tables_fit_a_terminal(columns):
    table = graphaudit.table({"a-name-of-18-signs": "cora"}, columns=columns)
    drawn = ["".join(text for text, _ in line) for line in lines(table.document(2), 80)]
    assert max(map(len, drawn)) <= 80 and sum("2,708" in line for line in drawn) == 1


def test_the_rule_and_sorting():
    sources = {
        "apart": graphaudit.load([(0, 1)], [0, 1]),
        "cora": "cora",
        "one": graphaudit.load(PATH, [0] * 4),
        "path": graphaudit.load(PATH, PATH_LABELS),
    }

    def order(sort):
        return " ".join(row.name for row in graphaudit.table(sources, sort=sort))

    assert [order(None), order("h_adj:asc"), order("nodes"), order("name:desc")] == [
        "cora path apart one",
        "apart path cora one",
        "cora one path apart",
        "path one cora apart",
    ]
    assert graphaudit.table(sources).render().splitlines()[4].startswith("---")
    assert graphaudit.table(sources).render("latex").count("\\midrule") == 2


def test_a_source_that_fails_is_named_and_the_rest_are_written(cli):
    outcome = cli("table", "gone.csv", "cora", "-o", "t.csv")
    assert outcome.refused("gone.csv") and "cora,2708" in Path("t.csv").read_text()


def test_csv_and_json_keep_full_precision(cli):
    exact = graphaudit.stats("cora").h_adj
    assert (
        float(
            next(csv.DictReader(io.StringIO(cli("stats", "cora", "--format", "csv").out)))["h_adj"]
        )
        == exact
    )
    (found,) = cli("table", "cora", "--format", "json").json
    assert found["measures"]["h_adj"] == exact and (found["schema"], found["undefined"]) == (1, {})
    assert (
        found["input"].items()
        >= {"rows": 5429, "reciprocal_pairs": 151, "measured_edges": 5278}.items()
    )


def test_directed_prints_an_object_for_one_source_and_a_list_for_several(cli):
    one, two = (cli("directed", *["cora"] * count, "--format", "json").json for count in (1, 2))
    assert two == [one, one] and round(one["published"]["operators"]["AtA"], 3) == 0.856


def test_users_text_stays_text(awkward):
    for report in reports(awkward):
        text, page = report.render(), report.render("html")
        assert "\x1b" not in text and not re.search(r"^\s*::", text, re.MULTILINE)
        assert "<script" not in page and not re.search(r"(src|href)=", page)
        assert not re.search(r"(?<!\\)<script", report.render("markdown"))
        assert not any(
            cell.startswith("=")
            for row in csv.reader(io.StringIO(report.render("csv")))
            for cell in row
        )
    rows = [
        line
        for line in graphaudit.table(awkward).render("markdown").splitlines()
        if line.startswith("|")
    ]
    assert {len(re.findall(r"(?<!\\)\|", row)) for row in rows} == {11}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(awkward):
    body = "\n\n".join(
        report.render("latex")
        for report in [*reports(awkward), graphaudit.table(["cora"], columns="all", full=True)]
    )
    Path("t.tex").write_text(
        f"\\documentclass{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{body}\\end{{document}}"
    )
    outcome = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"],
        capture_output=True,
        text=True,
    )
    assert outcome.returncode == 0, outcome.stdout
    assert "my\\_graph \\& 50\\%" in body


def test_results_convert(awkward):
    result = graphaudit.stats("cora")
    assert (
        result.to_pandas().loc[0, "h_adj"] == result.to_arrow()["h_adj"][0].as_py() == result.h_adj
    )
    assert pickle.loads(pickle.dumps(result)).h_adj == result.h_adj
    for report in reports(awkward):
        assert len(report.to_pandas()) and 'class="graphaudit"' in report._repr_html_()


@pytest.mark.slow
def test_figures(cli):
    pytest.importorskip("matplotlib")
    assert cli("stats", "cora", "--name", "$\\bad{$", "--figures", "f").code == 0
    names = ("compatibility", "neighbourhood-similarity", "local-homophily", "plane")
    assert {path.name for path in Path("f").iterdir()} == {
        f"{name}.{kind}" for name in names for kind in ("pdf", "png")
    }
    assert Path("f/plane.pdf").read_bytes().startswith(b"%PDF")


def test_an_output_is_replaced_whole_or_left_as_it_was(cli, monkeypatch):
    folder = write_folder("g", PATH, PATH_LABELS)
    before = Path("g/labels.csv").read_text()
    assert cli("stats", folder, "-o", "g/labels.csv").refused("input files")
    assert Path("g/labels.csv").read_text() == before
    Path("r.json").write_text("old")

    def full_disk(path, *arguments, **keywords):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", full_disk)
        assert cli("stats", "cora", "-o", "r.json").refused("No space left")
    assert Path("r.json").read_text() == "old" and {path.name for path in Path().iterdir()} == {
        "g",
        "r.json",
    }
    assert cli("stats", "cora", "-o", "r.docx").refused("'docx'")
