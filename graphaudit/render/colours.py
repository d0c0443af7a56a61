"""Colours that the terminal, HTML and figures share."""

INK, MUTED, ACCENT, GRID = "#1c2733", "#5d6977", "#c8402a", "#dfe4ea"
BLUE, PALE = "#12508f", "#f5f8fc"
COLOURS = {
    "ink": INK,
    "muted": MUTED,
    "accent": ACCENT,
    "blue": BLUE,
    "grid": GRID,
    "paper": "#fff",
}
_RGB_RANGES = list(zip(bytes.fromhex(PALE[1:]), bytes.fromhex(BLUE[1:]), strict=True))
_WHITE_TEXT_ABOVE = 0.55  # the value at which the background becomes too dark for INK


def heat_colours(value: float) -> tuple[str, str]:
    """Return the background and text colours of a heat map's cell, for a value from 0 to 1."""
    share = min(max(value, 0), 1)
    mixed = bytes([round(pale + (blue - pale) * share) for pale, blue in _RGB_RANGES])
    return f"#{mixed.hex()}", "#ffffff" if value > _WHITE_TEXT_ABOVE else INK
