"""Tables as booktabs LaTeX that compiles under pdflatex, whatever the names in them."""

import re
import unicodedata

from graphaudit.render.document import Cell, Label, Table, shown
from graphaudit.render.text import visible

_SPECIAL = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*`"},  # after \\ these would be read as options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "ß": r"\ss{}",
    **{"ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "Æ": r"\AE{}", "ł": r"\l{}", "Ł": r"\L{}"},
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def _character(character: str) -> str:
    if character in _SPECIAL or character.isascii():
        return _SPECIAL.get(character, character)
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{letter}}}"
    return f"{{[U+{ord(character):04X}]}}"  # pdflatex's default fonts lack it


def escaped(text: str) -> str:
    plain = "".join(map(_character, unicodedata.normalize("NFC", visible(text))))
    return re.sub("-(?=-)", "-{}", plain)


def _cell(cell: Cell | Label, digits: int) -> str:
    if isinstance(cell, Label):
        return cell.latex
    if isinstance(cell, str):
        return escaped(cell)
    return "--" if cell is None else shown(cell, digits).replace("-", "$-$")


def as_latex(table: Table, digits: int, notes: list[str]) -> str:
    lines = [
        " & ".join(_cell(c, digits) for c in row) + r" \\" for row in [table.header, *table.rows]
    ]
    if table.rule:
        lines.insert(table.rule + 1, r"\midrule")
    alignment = "".join("r" if right else "l" for right in table.numeric())
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}.",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            lines[0],
            r"\midrule",
            *lines[1:],
            r"\bottomrule",
            r"\end{tabular}",
            *(rf"\par{{\footnotesize {escaped(note)}\par}}" for note in notes),
            "",
        ]
    )
