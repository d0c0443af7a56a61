"""Any text as LaTeX that compiles under pdflatex.

Booktabs tables that fit the text of the article class, as they are or in floats.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterator, Sequence

from msgspec import Struct
from pylatexenc import latexencode  # type: ignore[import-untyped]

from graphaudit.render.document import Cell, Grid, Label, panels, shown
from graphaudit.render.text import visible

# pylatexenc leaves these as they are, or turns them into other marks.
_IN_A_TABLE = [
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


def _composed(character: str) -> str:
    """A letter with an accent that the default fonts have, or else its code point."""
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{letter}}}"
    return f"{{[U+{ord(character):04X}]}}"


_ENCODER = latexencode.UnicodeToLatexEncoder(
    conversion_rules=[
        latexencode.UnicodeToLatexConversionRule(latexencode.RULE_REGEX, _IN_A_TABLE),
        latexencode.UnicodeToLatexConversionRule(latexencode.RULE_DICT, _IN_DEFAULT_FONTS),
    ],
    unknown_char_policy=_composed,
    unknown_char_warning=False,
)


def escaped(text: str) -> str:
    return _ENCODER.unicode_to_latex(visible(text))


_TEXT_WIDTH, _GAP, _SMALL = 340, 6, 0.93  # in points; the last is \small against normal type
_WIDEST_COLUMN, _MOST_ROWS, _LONGEST_LABEL = 150, 40, 40
_WIDTHS = {**dict.fromkeys("fijlrt .,:;()[]'!", 3.9), **dict.fromkeys("mwMW%&@+=<>~", 9.2)}


class Caption(Struct, frozen=True):
    text: str
    measures: Sequence[str]  # keys to cite
    data: Sequence[str]


def as_latex(table: Grid, digits: int, notes: list[str], caption: Caption | None = None) -> str:
    """A wide table is cut into panels that each repeat its first column, and a long one across."""
    cells = [[_cell(cell, digits) for cell in row] for row in [table.header, *table.rows]]
    widths = [_SMALL * max(map(_width, column)) for column in zip(*cells, strict=True)]
    kinds = ["r" if right else "l" for right in table.numeric()]
    for at in (at for at, width in enumerate(widths) if width > _WIDEST_COLUMN):
        widths[at], kinds[at] = _WIDEST_COLUMN, f"p{{{_WIDEST_COLUMN}pt}}"
        for row in cells:
            row[at] = rf"\raggedright\let\\\tabularnewline {_breakable(row[at])}"
    pieces = [
        _tabular([[row[at] for at in panel] for row in rows], [kinds[at] for at in panel], rule)
        for panel in panels(widths, _GAP, _TEXT_WIDTH - _GAP)
        for rows, rule in _pages(cells, table.rule)
    ]
    for note in notes:
        pieces[-1] += rf"{{\footnotesize\raggedright {_breakable(escaped(note))}\par}}" + "\n"
    body = "\\medskip\n".join(pieces) if caption is None else "".join(_floats(pieces, caption))
    return f"% Needs \\usepackage{{booktabs}}.\n{body}"


def _cell(cell: Cell | Label, digits: int) -> str:
    if isinstance(cell, Label):
        return cell.latex
    if isinstance(cell, str):
        return escaped(cell)
    return "--" if cell is None else shown(cell, digits).replace("-", "$-$")


def _width(latex: str) -> float:
    """An estimate from above, in points of normal type."""
    text = re.sub(r"\\mathrm|(?<!\\)[${}^_]", "", latex.replace("$-$", "+"))
    text = re.sub(r"\\[a-zA-Z]+", "nn", text).replace("\\", "")
    return sum(_WIDTHS.get(c, 5 if c.isdigit() else 7.8 if c.isupper() else 5.6) for c in text)


def _breakable(latex: str) -> str:
    """Long names and paths may break between letters."""
    pieces = r"\\[a-zA-Z]+(?:\{[^{}]*\})?|\\.(?:\{\w\})?|\{(?:[^{}]|\{[^{}]*\})*\}|\$[^$]*\$|."

    def broken(word: re.Match[str]) -> str:
        return r"\hspace{0pt}".join(re.findall(rf"(?:{pieces}){{1,3}}", word[0]))

    return re.sub(r"\S{22,}", broken, latex)


def _pages(cells: list[list[str]], rule: int | None) -> Iterator[tuple[list[list[str]], int]]:
    header, *rows = cells
    for start in range(0, max(len(rows), 1), _MOST_ROWS):
        yield [header, *rows[start : start + _MOST_ROWS]], (rule or 0) - start


def _tabular(cells: list[list[str]], kinds: list[str], rule: int) -> str:
    header, *rows = (" & ".join(row) + r" \\" for row in cells)
    if 0 < rule < len(rows):
        rows.insert(rule, r"\midrule")
    lines = [rf"\noindent{{\small\setlength{{\tabcolsep}}{{{_GAP // 2}pt}}%"]
    lines += [rf"\begin{{tabular}}{{{''.join(kinds)}}}", r"\toprule", header, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}\par", ""])


def _floats(pieces: list[str], caption: Caption) -> Iterator[str]:
    """Pieces share a float while they fit a page."""
    pages = [pieces[0]]
    for piece in pieces[1:]:
        if (pages[-1] + piece).count("\n") <= _MOST_ROWS + 8:
            pages[-1] += f"\\medskip\n{piece}"
        else:
            pages.append(piece)
    label = "-".join(re.findall(r"[a-z0-9]+", caption.text.lower()))
    if not caption.text.isascii() or len(label) > _LONGEST_LABEL or not label:
        label = f"{label[:_LONGEST_LABEL]}-{zlib.crc32(caption.text.encode(errors='replace')):08x}"
    text = _breakable(escaped(re.sub(r"(?<=[^.?!])$", ".", caption.text.strip())))
    for word, keys in (("Measures", caption.measures), ("Data", caption.data)):
        text += rf" {word}:~\cite{{{','.join(keys)}}}." if keys else ""
    for number, page in enumerate(pages):
        head = (
            rf"\caption{{{text}}}\label{{tab:{label}}}"
            if not number
            else r"Table~\ref{tab:" + label + r"}, continued.\par"
        )
        yield f"\\begin{{table}}[tbp]\n\\centering\n{head}\n\\smallskip\n{page}\\end{{table}}\n"
