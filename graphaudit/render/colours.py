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
_CHANNELS = list(zip(bytes.fromhex(PALE[1:]), bytes.fromhex(BLUE[1:]), strict=True))


def heat_colours(value: float) -> tuple[str, str]:
    """A cell's background and text colour."""
    share = min(max(value, 0), 1)
    mixed = bytes([round(pale + (blue - pale) * share) for pale, blue in _CHANNELS])
    return f"#{mixed.hex()}", "#ffffff" if value > 0.55 else INK
