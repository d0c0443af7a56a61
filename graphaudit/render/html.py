"""Documents as one self-contained page: no script, and nothing fetched."""

from html import escape

from graphaudit.render import layout
from graphaudit.render.document import (
    Block,
    Document,
    Heading,
    HeatMap,
    Histogram,
    Paragraph,
    Plane,
    Table,
    shown,
)
from graphaudit.render.text import visible

_STYLE = f"""
.graphaudit {{ font: 15px/1.5 system-ui, sans-serif; color: {layout.INK}; background: #fff;
  max-width: 60rem; margin: 0 auto; padding: 1rem 1.25rem; }}
.graphaudit h1 {{ font-size: 1.5rem; margin: .5rem 0; overflow-wrap: anywhere; }}
.graphaudit h2 {{ font-size: 1.1rem; margin: 1.75rem 0 .4rem; overflow-wrap: anywhere; }}
.graphaudit p {{ margin: .5rem 0; max-width: 46rem; overflow-wrap: anywhere; }}
.graphaudit .note {{ color: {layout.MUTED}; font-size: .9em; margin: .2rem 0; }}
.graphaudit .good {{ color: #1a7438; }} .graphaudit .warning {{ color: #946000; }}
.graphaudit .error {{ color: {layout.ACCENT}; }}
.graphaudit .note + p:not(.note) {{ margin-top: 1.1rem; }}
.graphaudit .scroll {{ overflow-x: auto; margin: .5rem 0; }}
.graphaudit table {{ border-collapse: collapse; font-variant-numeric: tabular-nums; }}
.graphaudit th, .graphaudit td {{ padding: .2rem .7rem; text-align: left; }}
.graphaudit tr {{ border-bottom: 1px solid {layout.GRID}; }}
.graphaudit thead tr {{ border-bottom: 1.5px solid {layout.INK}; }}
.graphaudit tr.rule {{ border-top: 2px solid {layout.INK}; }}
.graphaudit .number {{ text-align: right; white-space: nowrap; }}
.graphaudit .heat td, .graphaudit .heat thead th {{ text-align: center; padding: .35rem .5rem; }}
.graphaudit .heat th {{ font-weight: normal; font-size: .9em; }}
.graphaudit .heat tr {{ border: 0; }}
.graphaudit .dense td, .graphaudit .dense thead th {{ padding: 0; min-width: .9rem; font-size: 0; }}
.graphaudit .dense th {{ padding: 0 .4rem; font-size: .65rem; line-height: .9rem; }}
.graphaudit .bar {{ background: {layout.BLUE}; height: .9rem; }}
.graphaudit svg {{ max-width: 100%; height: auto; font: 11px system-ui, sans-serif; }}
"""
_NUMBERED_CLASSES = 20
_WIDTH, _HEIGHT, _MARGIN = 720, 440, 50


def _text(text: object) -> str:
    return escape(visible(str(text)))


def as_fragment(document: Document) -> str:
    title = f"<h1>{_text(document.title)}</h1>" if document.title else ""
    body = "\n".join(_block(block, document.digits) for block in document.blocks)
    return f'<style>{_STYLE}</style>\n<div class="graphaudit">\n{title}\n{body}\n</div>'


def as_page(document: Document) -> str:
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{_text(document.title or 'graphaudit')}</title>\n</head>\n<body>\n"
        f"{as_fragment(document)}\n</body>\n</html>\n"
    )


def _block(block: Block, digits: int) -> str:
    if isinstance(block, Heading):
        return f"<h2>{_text(block.text)}</h2>"
    if isinstance(block, Paragraph):
        return f'<p class="{block.tone}">{_text(block.text)}</p>'
    if isinstance(block, Table):
        body = _table(block, digits)
        return f'<div class="scroll">{body}</div>'
    if isinstance(block, HeatMap):
        body = _heat_map(block, digits)
    else:
        body = _histogram(block) if isinstance(block, Histogram) else _plane(block)
    return f'<h2>{_text(block.title)}</h2>\n<div class="scroll">{body}</div>'


def _table(table: Table, digits: int) -> str:
    classes = [' class="number"' * right for right in table.numeric()]

    def row(cells: list[str], tag: str, rule: bool = False) -> str:
        inner = "".join(
            f"<{tag}{c}>{_text(t)}</{tag}>" for c, t in zip(classes, cells, strict=True)
        )
        return f'<tr class="rule">{inner}</tr>' if rule else f"<tr>{inner}</tr>"

    head = f"<thead>{row(list(map(str, table.header)), 'th')}</thead>" * table.show_header
    body = "\n".join(
        row(cells, "td", at == table.rule) for at, cells in enumerate(table.cells(digits))
    )
    return f"<table>{head}<tbody>\n{body}\n</tbody></table>"


def _heat_map(heat: HeatMap, digits: int) -> str:
    def cell(value: float | None) -> str:
        background, ink = layout.heat_colours(value or 0)
        text = shown(value, digits)
        return f'<td style="background:{background};color:{ink}" title="{text}">{text}</td>'

    names = [name if name == str(at) else f"{at} {name}" for at, name in enumerate(heat.classes)]
    head = "".join(f"<th>{at}</th>" for at in range(len(names)))
    rows = (
        f"<tr><th>{_text(n)}</th>{''.join(map(cell, r))}</tr>"
        for n, r in zip(names, heat.values, strict=True)
    )
    kind = "heat dense" if len(names) > _NUMBERED_CLASSES else "heat"
    return (
        f'<p class="note">Rows: {_text(heat.axes[0])}. Columns: {_text(heat.axes[1])}.</p>'
        f'<table class="{kind}"><thead><tr><th></th>{head}</tr></thead>{"".join(rows)}</table>'
    )


def _histogram(histogram: Histogram) -> str:
    most = max(*histogram.counts, 1)
    rows = (
        f'<tr><td>{label}</td><td class="number">{count}</td>'
        f'<td><div class="bar" style="width:{18 * count / most:.2f}rem"></div></td></tr>'
        for label, count in zip(histogram.labels(), histogram.counts, strict=True)
    )
    return f"<table>{''.join(rows)}</table>"


def _plane(plane: Plane) -> str:
    (left, right), (bottom, top) = layout.plane_limits(plane.points)
    per_x, per_y = (_WIDTH - _MARGIN) / (right - left), (_HEIGHT - _MARGIN) / (top - bottom)

    muted = f'fill="{layout.MUTED}"'

    def x(value: float) -> int:
        return round(_MARGIN + (value - left) * per_x)

    def y(value: float) -> int:
        return round((top - value) * per_y)

    def text(at_x: int, at_y: int, words: str, look: str = muted, side: int = 0) -> str:
        place = f'x="{at_x}" y="{at_y + 4}" text-anchor="{("middle", "start", "end")[side]}"'
        return f"<text {place} {look}>{_text(words)}</text>"

    parts = []
    for tick in (step / 5 for step in range(-5, 6)):
        if left < tick:
            parts.append(f'<path d="M{x(tick)} 0V{y(bottom)}" stroke="{layout.GRID}"/>')
            parts.append(text(x(tick), y(bottom) + 12, f"{tick:.1f}"))
        if bottom < tick < top:
            parts.append(f'<path d="M{_MARGIN} {y(tick)}H{_WIDTH}" stroke="{layout.GRID}"/>')
            parts.append(text(_MARGIN - 14, y(tick), f"{tick:.1f}"))
    parts.append(text(_WIDTH // 2, _HEIGHT - 14, "adjusted homophily (h_adj)", ""))
    parts.append(
        text(-y(bottom) // 2, 6, "label informativeness (li_edge)", 'transform="rotate(-90)"')
    )
    for point in sorted(plane.points, key=lambda point: point.measured):
        look = f'r="5" fill="{layout.ACCENT}"' if point.measured else f'r="3" fill="{layout.MUTED}"'
        centre = f'cx="{x(point.h_adj)}" cy="{y(point.li_edge)}"'
        parts.append(f"<circle {centre} {look}><title>{_text(point.name)}</title></circle>")
    for point, at_x, at_y, side in layout.label_places(plane.points, 6 / per_x, 13 / per_y):
        look = f'fill="{layout.ACCENT}" font-weight="bold"' if point.measured else muted
        parts.append(text(x(at_x), y(at_y), point.name, look, side))
    return (
        '<p class="note">Red: measured here. Grey: as published by Platonov et al.</p>'
        f'<svg width="{_WIDTH}" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img">{"".join(parts)}</svg>'
    )
