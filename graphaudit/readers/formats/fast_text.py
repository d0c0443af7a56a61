"""The fast way through a block of a text table: Arrow's CSV parser, where it reads it right."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
from pyarrow import csv

from graphaudit.kernels import arrays
from graphaudit.kernels.types import Column
from graphaudit.readers.formats.dialect import ONE_COLUMN, SPACES, Dialect
from graphaudit.readers.formats.head import Layout


def parse(
    layout: Layout, wanted: Sequence[int], block: bytes, *, as_text: bool = False
) -> list[Column] | None:
    """The wanted columns; None if the block needs the row reader."""
    if layout.dialect.has_tuples:
        return None
    block = _without_comments(layout.dialect, block)
    delimiter = layout.dialect.delimiter
    has_quotes = layout.dialect.quotes and b'"' in block
    if has_quotes and (block.count(b'"') % 2 or delimiter.encode() + b' "' in block):
        return None
    if b"\n" not in block or (delimiter == ONE_COLUMN and _has_blank_line(block)):
        return None
    integers = layout.integers if not as_text and _integers_are_plain(block) else frozenset()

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


def _without_comments(dialect: Dialect, block: bytes) -> bytes:
    cuts = []
    for mark in (b"#", b"%"):
        at = block.find(mark)
        while at >= 0:
            start, end = block.rfind(b"\n", 0, at) + 1, block.find(b"\n", at) + 1 or len(block)
            line = block[start:end]
            if b"\r" not in line[:-2] and dialect.is_comment(line.decode()):
                cuts.append((start, end))
            at = block.find(mark, end)
    if not cuts:
        return block
    bounds = [0, *chain.from_iterable(sorted(set(cuts))), len(block)]
    return b"".join(block[a:b] for a, b in zip(bounds[::2], bounds[1::2], strict=True))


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
    layout: Layout, wanted: Sequence[int], columns: list[Column], has_quotes: bool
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
