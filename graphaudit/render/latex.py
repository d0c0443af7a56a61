"""Any text as LaTeX that compiles under pdflatex."""

import re
import unicodedata

from pylatexenc import latexencode  # type: ignore[import-untyped]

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
