"""Render a table as booktabs LaTeX that compiles under pdflatex and fits the article class."""

import re
import unicodedata
import zlib
from collections.abc import Iterator, Sequence

from msgspec import Struct
from pylatexenc import latexencode  # type: ignore[import-untyped]

from graphaudit.render.document import Cell, Label, TableBlock, format_cell, split_columns
from graphaudit.render.text import visible

# pylatexenc leaves these as they are, or turns them into other marks.
_TABLE_ESCAPES = [
    (re.compile(r"[][*`]"), r"{\g<0>}"),  # after \\ or ! these would be an option or a ligature
    (re.compile("-(?=-)"), "-{}"),
    (re.compile(r"\|"), r"\\textbar"),
    (re.compile("±"), r"$\\pm$"),
    (re.compile("²"), "$^2$"),
    (re.compile('"'), r"\\texttt{\\char34}"),
]
# Most of its other entries need fonts or packages that a paper may not load.
_IN_DEFAULT_FONTS = {
    code: latex
    for code, latex in latexencode.get_builtin_uni2latex_dict().items()
    if chr(code).isascii() or chr(code) in "ßøØæÆłŁ"
}
# Its accented letters lack ǎ, ẽ and many more, and give ű the wrong accent, so they are composed.
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def _encode_accented(character: str) -> str:
    """Return LaTeX for an accented letter that the default fonts have, or else its code point."""
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{letter}}}"
    return f"{{[U+{ord(character):04X}]}}"


_ENCODER = latexencode.UnicodeToLatexEncoder(
    conversion_rules=[
        latexencode.UnicodeToLatexConversionRule(latexencode.RULE_REGEX, _TABLE_ESCAPES),
        latexencode.UnicodeToLatexConversionRule(latexencode.RULE_DICT, _IN_DEFAULT_FONTS),
    ],
    unknown_char_policy=_encode_accented,
    unknown_char_warning=False,
)


def escape_latex(text: str) -> str:
    """Return LaTeX that prints a text literally."""
    return _ENCODER.unicode_to_latex(visible(text))


# Widths are in points.
_TEXT_WIDTH = 340  # just under the article class's 345
_GAP = 6  # between columns
_MAX_COLUMN_WIDTH = 150  # a wider column wraps its text
_SMALL_SCALE = 0.93  # the width of \small text relative to normal text
_ROWS_PER_PAGE = 40
_TABULAR_OVERHEAD = 8  # lines of a tabular's source that are not data rows
_MAX_LABEL_LENGTH = 40  # characters of a \label before a checksum replaces the rest
# Upper estimates for narrow and wide characters in the 10-point default font.
_CHAR_WIDTHS = {**dict.fromkeys("fijlrt .,:;()[]'!", 3.9), **dict.fromkeys("mwMW%&@+=<>~", 9.2)}


class Caption(Struct, frozen=True):
    """The caption of a float, and the works that it cites."""

    text: str
    measures: Sequence[str]  # BibTeX keys of the papers that define the measures
    data: Sequence[str]  # BibTeX keys of the datasets


def as_latex(
    table: TableBlock, digits: int, notes: list[str], caption: Caption | None = None
) -> str:
    """Return the table and its footnotes as LaTeX, inside floats if there is a caption.

    A wide table is split into panels that repeat its first column, and a long one into pages.
    """
    cells = [[_format_cell(cell, digits) for cell in row] for row in [table.header, *table.rows]]
    widths = [
        _SMALL_SCALE * max(map(_estimate_width, column)) for column in zip(*cells, strict=True)
    ]
    column_specs = ["r" if is_numeric else "l" for is_numeric in table.numeric()]
    for index in (index for index, width in enumerate(widths) if width > _MAX_COLUMN_WIDTH):
        widths[index], column_specs[index] = _MAX_COLUMN_WIDTH, f"p{{{_MAX_COLUMN_WIDTH}pt}}"
        for row in cells:
            row[index] = rf"\raggedright\let\\\tabularnewline {_allow_breaks(row[index])}"
    tabulars = [
        _tabular(
            [[row[index] for index in panel] for row in rows],
            [column_specs[index] for index in panel],
            rule,
        )
        for panel in split_columns(widths, _GAP, _TEXT_WIDTH - _GAP)
        for rows, rule in _paginate(cells, table.rule)
    ]
    for note in notes:
        tabulars[-1] += (
            rf"{{\footnotesize\raggedright {_allow_breaks(escape_latex(note))}\par}}" + "\n"
        )
    body = (
        "\\medskip\n".join(tabulars)
        if caption is None
        else "".join(_table_floats(tabulars, caption))
    )
    return f"% Needs \\usepackage{{booktabs}}.\n{body}"


def _format_cell(cell: Cell | Label, digits: int) -> str:
    if isinstance(cell, Label):
        return cell.latex
    if isinstance(cell, str):
        return escape_latex(cell)
    return "--" if cell is None else format_cell(cell, digits).replace("-", "$-$")


def _estimate_width(latex: str) -> float:
    """Return an upper estimate of the printed width, in points at the normal font size."""
    text = re.sub(r"\\mathrm|(?<!\\)[${}^_]", "", latex.replace("$-$", "+"))
    text = re.sub(r"\\[a-zA-Z]+", "nn", text).replace("\\", "")
    return sum(_CHAR_WIDTHS.get(c, 5 if c.isdigit() else 7.8 if c.isupper() else 5.6) for c in text)


def _allow_breaks(latex: str) -> str:
    """Allow line breaks inside very long words, such as paths, but never inside a command."""
    token = r"\\[a-zA-Z]+(?:\{[^{}]*\})?|\\.(?:\{\w\})?|\{(?:[^{}]|\{[^{}]*\})*\}|\$[^$]*\$|."

    def insert_breaks(word: re.Match[str]) -> str:
        return r"\hspace{0pt}".join(re.findall(rf"(?:{token}){{1,3}}", word[0]))

    return re.sub(r"\S{22,}", insert_breaks, latex)


def _paginate(cells: list[list[str]], rule: int | None) -> Iterator[tuple[list[list[str]], int]]:
    """Yield each page's header and rows, and the row on it above which a rule is drawn."""
    header, *rows = cells
    for start in range(0, max(len(rows), 1), _ROWS_PER_PAGE):
        yield [header, *rows[start : start + _ROWS_PER_PAGE]], (rule or 0) - start


def _tabular(cells: list[list[str]], column_specs: list[str], rule: int) -> str:
    """Return one tabular environment. The first row of `cells` is its header."""
    header, *rows = (" & ".join(row) + r" \\" for row in cells)
    if 0 < rule < len(rows):
        rows.insert(rule, r"\midrule")
    lines = [rf"\noindent{{\small\setlength{{\tabcolsep}}{{{_GAP // 2}pt}}%"]
    lines += [
        rf"\begin{{tabular}}{{{''.join(column_specs)}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
    ]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}\par", ""])


def _table_floats(tabulars: list[str], caption: Caption) -> Iterator[str]:
    """Yield table floats, each with as many tabulars as fit a page. The first has the caption."""
    pages = [tabulars[0]]
    for tabular in tabulars[1:]:
        if (pages[-1] + tabular).count("\n") <= _ROWS_PER_PAGE + _TABULAR_OVERHEAD:
            pages[-1] += f"\\medskip\n{tabular}"
        else:
            pages.append(tabular)
    label = "-".join(re.findall(r"[a-z0-9]+", caption.text.lower()))
    if not caption.text.isascii() or len(label) > _MAX_LABEL_LENGTH or not label:
        label = (
            f"{label[:_MAX_LABEL_LENGTH]}-{zlib.crc32(caption.text.encode(errors='replace')):08x}"
        )
    text = _allow_breaks(escape_latex(re.sub(r"(?<=[^.?!])$", ".", caption.text.strip())))
    for word, keys in (("Measures", caption.measures), ("Data", caption.data)):
        text += rf" {word}:~\cite{{{','.join(keys)}}}." if keys else ""
    for number, page in enumerate(pages):
        head = (
            rf"\caption{{{text}}}\label{{tab:{label}}}"
            if not number
            else r"Table~\ref{tab:" + label + r"}, continued.\par"
        )
        yield f"\\begin{{table}}[tbp]\n\\centering\n{head}\n\\smallskip\n{page}\\end{{table}}\n"
