"""The shapes that charts are drawn with, in pixels from the top left.

A colour is a key of `colours.COLOURS`, so that a page can restyle it for dark mode.
"""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Colour = Literal["ink", "muted", "accent", "blue", "grid", "paper"]
# A typical character's width and a line's height, in pixels, in the charts' 12-pixel font.
CHAR_WIDTH, LINE_HEIGHT = 6.6, 15
FIRST_WIDE_CHARACTER = "\u1100"  # from Hangul Jamo on, a character may be twice as wide


class Box(Struct, frozen=True):
    """A filled rectangle, whose top left corner is at `x` and `y`."""

    x: float
    y: float
    width: float
    height: float
    colour: Colour
    opacity: float = 1


class Stroke(Struct, frozen=True):
    """A line through some points. `dashes` alternates the lengths of dashes and gaps."""

    points: Sequence[tuple[float, float]]
    colour: Colour
    width: float = 1
    dashes: tuple[int, ...] = ()


class Dot(Struct, frozen=True):
    """A filled circle."""

    x: float
    y: float
    radius: float
    colour: Colour
    opacity: float = 1


class TextMark(Struct, frozen=True):
    """One line of text, centred vertically on `y`."""

    x: float
    y: float
    text: str
    anchor: Literal["start", "middle", "end"] = "start"
    colour: Colour = "ink"
    bold: bool = False


Mark = Box | Stroke | Dot | TextMark


class Drawing(Struct, frozen=True):
    """A chart after layout: its size, and its marks from back to front."""

    width: float
    height: float
    marks: Sequence[Mark]


def truncate(text: str, width: float) -> str:
    """Shorten a text with an ellipsis, so that it fits about `width` pixels."""
    remaining = width / CHAR_WIDTH
    for index, character in enumerate(text):
        remaining -= 1 if character < FIRST_WIDE_CHARACTER else 2
        if remaining < 0:
            return text[: max(index - 1, 1)] + "…"
    return text
