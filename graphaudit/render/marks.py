"""What a chart is drawn with. Places are pixels from the top left, and colours are roles."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Colour = Literal["ink", "muted", "accent", "blue", "grid", "paper"]
LETTER, LINE = 6.6, 15  # about a letter's width and a line's height, in the charts' 12-pixel type


class Box(Struct, frozen=True):
    x: float
    y: float
    width: float
    height: float
    colour: Colour
    opacity: float = 1


class Stroke(Struct, frozen=True):
    points: Sequence[tuple[float, float]]
    colour: Colour
    width: float = 1
    dashes: tuple[int, ...] = ()


class Dot(Struct, frozen=True):
    x: float
    y: float
    radius: float
    colour: Colour
    opacity: float = 1


class Words(Struct, frozen=True):
    """`y` is the middle of the line."""

    x: float
    y: float
    text: str
    anchor: Literal["start", "middle", "end"] = "start"
    colour: Colour = "ink"
    bold: bool = False


Mark = Box | Stroke | Dot | Words


class Drawing(Struct, frozen=True):
    width: float
    height: float
    marks: Sequence[Mark]


def cut_to(text: str, width: float) -> str:
    """A name that fits so many pixels. Letters outside the Latin scripts may be twice as wide."""
    room = width / LETTER
    for at, letter in enumerate(text):
        room -= 1 if letter < "\u1100" else 2
        if room < 0:
            return text[: max(at - 1, 1)] + "…"
    return text
