"""CSV, TSV and whitespace tables.

Arrow parses each block. A block that it cannot take as it is (ragged or blank rows, a repeated
header, a bad row) goes through the slower row reader, which also knows every line number.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
from msgspec import Struct
from pyarrow import csv

from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Column
from graphaudit.model import names
from graphaudit.model.table import Batch, Parts, Table, positions_in_part
from graphaudit.readers.files import File
from graphaudit.readers.formats import edge_dicts
from graphaudit.readers.formats.dialect import (
    ONE_COLUMN,
    QUOTE_HINT,
    ROW_HINT,
    SPACES,
    BadRow,
    Dialect,
    Row,
    split_lines,
)
from graphaudit.readers.formats.head import Head
from graphaudit.readers.formats.lines import head_block, text_blocks

_INTEGER = re.compile(r"0|-?[1-9]\d{0,18}", re.ASCII)
_TYPICAL_COMPRESSION = 3
_BLANK_HINT = "remove the line, or write -1 or NaN in it for a node without a label"


class _Layout(Struct, frozen=True):
    dialect: Dialect
    preamble: bytes  # everything above the first row of data
    header: list[str] | None
    columns: list[str]
    integers: frozenset[int]  # columns whose sample is all plain integers
    sample: list[Row]
    attributes: dict[str, str]  # networkx's, after the columns: each key, and what fills its gaps

    @property
    def titles(self) -> list[str]:
        return [*self.columns, *self.attributes]

    def names_matrix_columns(self, cells: list[str]) -> bool:
        """Whether this is the first row of a matrix from R, which leaves out the corner cell."""
        if not len(cells) == len(self.columns) - 1 > 2 or not self.sample:
            return False
        first, *others = self.sample
        return cells == first.cells and {row.cells[0] for row in others} <= set(cells)

    @property
    def header_is_like_a_row(self) -> bool:
        """Under pandas' header 0,1 and among numeric ids, another line 0,1 is data."""
        firsts = [row.cells[0] for row in self.sample[:1]]
        return all(map(names.is_number, [*(self.header or ()), *firsts]))


# Choosing among a folder's files opens each of them many times.
_HEADS: WeakKeyDictionary[File, dict[tuple[bool, bool], Head]] = WeakKeyDictionary()


def read_head(file: File, *, quotes: bool, of_nodes: bool = False) -> Head:
    known = _HEADS.setdefault(file, {})
    if (quotes, of_nodes) not in known:
        block, whole = head_block(file)
        try:
            head = Head(file.name, block, whole=whole, quotes=quotes, of_nodes=of_nodes)
        except BadRow as bad:
            raise _bad_row(file, 0, 0, bad) from bad
        known[quotes, of_nodes] = head
    return known[quotes, of_nodes]


def text_table(name: str, files: Sequence[File], head: Head, header: bool) -> Table:
    """One table from one or more parts. `head` is that of the first."""
    layout = _layout(head, header)
    if not layout.columns:
        raise InputError(f"{files[0].name} has no rows.", "check that the file was written whole")

    def parts(wanted: Sequence[int]) -> Parts:
        for file in files:
            blocks = text_blocks(file)
            first, own, columns = next(blocks, b""), layout, wanted
            if file is not files[0] and not (layout.preamble and first.startswith(layout.preamble)):
                own = _layout(
                    read_head(file, quotes=head.dialect.quotes, of_nodes=head.dialect.width == 1),
                    header,
                )
                if not own.columns:
                    continue
                titles = [layout.titles[column] for column in wanted]
                columns = positions_in_part(file.name, own.titles, titles)
            for number, block in enumerate(chain([first[len(own.preamble) :]], blocks)):
                yield partial(_parse, file, own, columns, number, block)

    size = sum(file.size * (_TYPICAL_COMPRESSION if file.compression else 1) for file in files)
    lines = "lines" if head.titles > 1 else "line"
    skipped = f"Skipped {head.titles} title {lines} in {files[0].name}."
    return Table(
        name=name,
        columns=tuple(layout.titles),
        has_header=header or head.commented_header() is not None,
        delimiter=head.dialect.delimiter,
        parts=parts,
        sample=lambda at: [row.cells[at] for row in layout.sample if at < len(row.cells)],
        rows=size * (max(map(head.block.count, (b"\n", b"\r"))) + 1) // max(len(head.block), 1),
        notes=(skipped,) if head.titles else (),
    )


def _layout(head: Head, has_header: bool) -> _Layout:
    rows = head.rows
    header = rows[0].cells if has_header and rows else None
    sample = rows[1:] if header else rows
    columns = header or head.commented_header()
    if columns is None:
        columns = [str(number + 1) for number in range(head.dialect.width if rows else 0)]
    elif header and sample and all(len(row.cells) == len(header) + 1 for row in sample):
        # R leaves the column of row names out of the header.
        columns = ["", *header] if any(row.cells[-1] for row in sample) else header
    start = rows[0].line + (header is not None) if rows else 0
    integers = frozenset(
        column
        for column in range(min(len(columns), 64))
        if all(_INTEGER.fullmatch("".join(row.cells[column : column + 1])) for row in sample[:50])
    )
    preamble = "".join(head.lines[:start]).encode()
    attributes: dict[str, str] = {}
    if len(columns) == 2 and (attributes := edge_dicts.keys([head.lines[r.line] for r in sample])):
        sample = [
            Row(row.line, row.cells + edge_dicts.cells(head.lines[row.line], attributes))
            for row in sample
        ]
    return _Layout(head.dialect, preamble, header, columns, integers, sample, attributes)


def _parse(file: File, layout: _Layout, wanted: Sequence[int], number: int, block: bytes) -> Batch:
    skipped = 0 if number else len(layout.preamble.splitlines())

    def where(row: int) -> str:
        line = next(islice(_rows(layout, wanted, block), row, None)).line
        return f"{file.name}, line {_line_number(file, number, skipped + line)}"

    columns = None
    if max(wanted) < len(layout.columns):
        columns = _parse_with_arrow(layout, wanted, _without_comments(layout.dialect, block))
    if columns is None:
        try:
            rows = [row.cells for row in _rows(layout, wanted, block)]
        except BadRow as bad:
            raise _bad_row(file, number, skipped, bad) from bad
        columns = [arrays.text_array([cells[column] for cells in rows]) for column in wanted]
    last_line = block[block.rfind(b"\n") + 1 :]
    unended = bool(last_line[-1:].strip(b' \t\r"')) and not set(last_line) & set(b"#%")
    return Batch(columns, where, unended and len(columns[0]) > 0)


def _line_number(file: File, block: int, line: int) -> int:
    """Lines are counted only for a message, by reading the file again."""
    return sum(len(before.splitlines()) for before in islice(text_blocks(file), block)) + line + 1


def _bad_row(file: File, block: int, skipped: int, bad: BadRow) -> InputError:
    line, problem, hint = bad.args
    number = _line_number(file, block, skipped + line)
    return InputError(f"{file.name}, line {number} {problem}.", hint)


def _rows(layout: _Layout, wanted: Sequence[int], block: bytes) -> Iterator[Row]:
    delimiter, width, lines = layout.dialect.delimiter, len(layout.columns), split_lines(block)
    for row in layout.dialect.rows(lines):
        cells, line = row.cells, lines[row.line]
        numbered = wanted[0] in layout.integers
        if cells == layout.header and not layout.header_is_like_a_row:  # files joined with cat
            continue
        if delimiter == ONE_COLUMN and row.line and lines[row.line - 1].isspace():
            raise BadRow(row.line - 1, "is blank, so the rows below may be off by one", _BLANK_HINT)
        if delimiter == "\t" and len(cells) < width and numbered:
            cells = line.split()  # a line with spaces among lines with tabs
        # Editors trim a trailing tab, which leaves a row without its last, empty cell.
        trimmed = delimiter in ("\t", SPACES) and len(cells) == width - 1 and line.endswith("\n")
        trimmed = trimmed and (not numbered or _INTEGER.fullmatch(cells[0]) is not None)
        trimmed = trimmed or (layout.header is None and layout.names_matrix_columns(cells))
        # Without a header, nothing says which cells a ragged row has or lacks.
        needed = max(wanted) + 1 if layout.header else width
        if any(cells[width:]) or (
            len(cells) < needed and not (trimmed and wanted[-1] == width - 1)
        ):
            count = f"{len(cells)} cells" if len(cells) > 1 else f"{len(cells)} cell"
            hint = ROW_HINT
            if not layout.header and len({len(one.cells) for one in layout.sample}) > 2:
                hint = "if each line is a node and its neighbours, end the file's name in .adjlist"
            raise BadRow(row.line, f"has {count}, not {width}: {quoted(line.strip())}", hint)
        cells += [""] * (width - len(cells))
        if max(wanted) >= width:
            cells[width:] = edge_dicts.cells(line, layout.attributes)
        if any("\n" in cells[column] for column in wanted):
            raise BadRow(row.line, "has a quote that runs over the end of the line", QUOTE_HINT)
        yield Row(row.line, cells)


def _without_comments(dialect: Dialect, block: bytes) -> bytes:
    cuts = []
    for mark in (b"#", b"%"):
        at = block.find(mark)
        while at >= 0:
            start, end = block.rfind(b"\n", 0, at) + 1, block.find(b"\n", at) + 1 or len(block)
            if b"\r" not in block[start : end - 2] and dialect.is_comment(
                block[start:end].decode()
            ):
                cuts.append((start, end))
            at = block.find(mark, end)
    if not cuts:
        return block
    bounds = [0, *chain.from_iterable(sorted(set(cuts))), len(block)]
    return b"".join(block[a:b] for a, b in zip(bounds[::2], bounds[1::2], strict=True))


def _parse_with_arrow(layout: _Layout, wanted: Sequence[int], block: bytes) -> list[Column] | None:
    delimiter = layout.dialect.delimiter
    has_quotes = layout.dialect.quotes and b'"' in block
    if has_quotes and (block.count(b'"') % 2 or delimiter.encode() + b' "' in block):
        return None
    if b"\n" not in block or (delimiter == ONE_COLUMN and _has_blank_line(block)):
        return None
    integers = layout.integers if _integers_are_plain(block) else frozenset()

    def attempt(data: bytes, as_integers: frozenset[int]) -> list[Column] | None:
        kinds = {str(at): pa.int64() if at in as_integers else pa.string() for at in wanted}
        try:
            table = csv.read_csv(
                pa.py_buffer(data),
                csv.ReadOptions(
                    use_threads=False,
                    block_size=len(data) + 1,
                    column_names=list(map(str, range(len(layout.columns)))),
                ),
                csv.ParseOptions(
                    delimiter=delimiter,
                    quote_char=has_quotes and '"',
                    newlines_in_values=has_quotes,
                ),
                csv.ConvertOptions(
                    column_types=kinds, include_columns=kinds, null_values=[], check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            return None
        return [arrays.plain(table[str(at)]) for at in wanted]

    if delimiter == SPACES:
        if b"{" in block and len(layout.columns) == 2:  # networkx's attributes
            block = re.sub(rb" \{.*\}", b"", block.replace(b" {}\n", b"\n"))
        block = _single_spaced(block)
    columns = attempt(block, integers)
    if columns is None and integers.intersection(wanted):
        columns = attempt(block, frozenset())
    return columns if columns and _is_all_data(layout, wanted, columns, has_quotes) else None


def _has_blank_line(block: bytes) -> bool:
    return block[:1] in b"\r\n" or b"\n\n" in block or b"\n\r\n" in block


def _integers_are_plain(block: bytes) -> bool:
    """False if Arrow could read two different ids as one number, as with 007, 0x7 and 7."""
    data = np.frombuffer(block, np.uint8)
    starts_number = (data[1:-1] == ord("0")) & (data[:-2] - ord(".") > 11)  # not after . or 0-9
    after = np.concatenate([data[1:2][data[:1] == ord("0")], data[2:][starts_number]])
    return not ((after - ord("0") < 10) | (after | 32 == ord("x"))).any()


def _single_spaced(block: bytes) -> bytes:
    """One space between cells and none around them."""
    data = np.frombuffer(block.replace(b"\t", b" "), np.uint8)
    blank, space = data <= ord(" "), data == ord(" ")
    drop = space & np.append(blank[1:], True)
    if drop.any():
        data = data[~drop]
        space = data == ord(" ")
    drop = space & np.append(True, data[:-1] == ord("\n"))
    return (data[~drop] if drop.any() else data).tobytes()


def _is_all_data(
    layout: _Layout, wanted: Sequence[int], columns: list[Column], has_quotes: bool
) -> bool:
    """False if a row may be blank, a repeated header, or several rows joined by stray quotes."""
    texts = [arrays.text_buffers(column) for column in columns if arrays.is_text(column)]
    if has_quotes and any((data == ord("\n")).any() for _, data in texts):
        return False
    if not arrays.is_text(columns[0]):
        return True
    offsets, data = texts[0]
    lengths = np.diff(offsets)
    if not lengths.all() or (data[offsets[1:] - 1] == ord(" ")).any():
        return False
    if layout.header is None:
        return True
    title = layout.columns[wanted[0]]
    alike = arrays.take(columns[0], np.flatnonzero(lengths == len(title.encode())))
    return not len(alike) or title not in alike.tolist()
