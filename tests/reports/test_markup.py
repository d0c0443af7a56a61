import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from graphaudit.render.document import (
    Document,
    Heading,
    HeatMap,
    Paragraph,
    Point,
    ScatterPlot,
    TableBlock,
)
from graphaudit.render.html import as_page
from graphaudit.render.latex import as_latex, escape_latex


def test_every_block_escapes_names():
    name = "<b>{{ 1 }}\x1b"
    blocks = [
        Heading(name),
        Paragraph(name),
        TableBlock([name], [[name]]),
        HeatMap("heat", name, [name], [[None]], (name, name)),
        ScatterPlot([Point(name, 0.5, 0.5, measured=True)]),
    ]
    page = as_page(Document(name, blocks))
    assert page.count("&lt;b&gt;{{ 1 }}\\x1b") >= 12 and "<b>" not in page


def test_text_reports_load_no_markup_library():
    code = (
        "import sys, graphaudit; graphaudit.stats([(0, 1)], [0, 1]).render();"
        "assert not {'jinja2', 'pylatexenc'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("a_b & 5%", r"a\_b \& 5\%"),
        ("[*]---|a", r"{[}{*}{]}-{}-{}-{\textbar}a"),
        ("éűǎßa", r"\'{e}\H{u}\v{a}{\ss}a"),
        ("e\u0301", r"\'{e}"),
        ("图жą", "{[U+56FE]}{[U+0436]}{[U+0105]}"),
    ],
)
def test_latex_escapes(text, latex):
    assert escape_latex(text) == latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_any_character_compiles_at_the_start_of_a_row():
    characters = [chr(code) for code in [*range(0x500), *range(0x1E00, 0x2200)]]
    tables = (
        as_latex(TableBlock(["name"], [[f"{c}a"] for c in characters[at : at + 40]]), 2, [])
        for at in range(0, len(characters), 40)
    )
    body = "\n".join(tables)
    Path("t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"]
    outcome = subprocess.run(command, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stdout
    assert "Missing character" not in Path("t.log").read_text()
