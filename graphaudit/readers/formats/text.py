"""Read CSV, TSV and whitespace-separated tables.

Arrow's CSV parser reads each block where it can. A block with ragged or blank rows, a repeated
header or an error goes through the slower row parser, which also tracks line numbers.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
from pyarrow import csv

from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Column
from graphaudit.model.table import Batch, Parts, Table, positions_in_part, stored_reader
from graphaudit.readers.files import File
from graphaudit.readers.formats import networkx_lines
from graphaudit.readers.formats.dialect import (
    ONE_COLUMN,
    QUOTE_HINT,
    ROW_HINT,
    SPACES,
    BadRow,
    Dialect,
    LineBreakInCell,
    LineBreakInRow,
    Row,
    split_lines,
)
from graphaudit.readers.formats.head import INTEGER, Head, Layout, detect_layout
from graphaudit.readers.formats.lines import read_first_block, text_blocks


def _parse_with_arrow(
    layout: Layout, wanted: Sequence[int], block: bytes, *, as_text: bool = False
) -> list[Column] | None:
    """Parse the wanted columns with Arrow, or return None if the block needs the row parser."""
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
        types = {
            str(index): pa.int64() if index in as_integers else pa.string() for index in wanted
        }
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
                    column_types=types, include_columns=types, null_values=[], check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            return None
        return [arrays.plain(table[str(index)]) for index in wanted]

    if delimiter == SPACES:
        if b"{" in block and len(layout.columns) == 2:  # networkx's attributes
            block = re.sub(rb" \{.*\}", b"", block.replace(b" {}\n", b"\n"))
        block = _normalise_spaces(block)
    columns = attempt(block, integers)
    if columns is None and integers.intersection(wanted):
        columns = attempt(block, frozenset())
    return columns if columns and _is_all_data(layout, wanted, columns, has_quotes) else None


def _without_comments(dialect: Dialect, block: bytes) -> bytes:
    comments = []
    for mark in (b"#", b"%"):
        offset = block.find(mark)
        while offset >= 0:
            start = block.rfind(b"\n", 0, offset) + 1
            end = block.find(b"\n", offset) + 1 or len(block)
            line = block[start:end]
            if b"\r" not in line[:-2] and dialect.is_comment(line.decode()):
                comments.append((start, end))
            offset = block.find(mark, end)
    if not comments:
        return block
    bounds = [0, *chain.from_iterable(sorted(set(comments))), len(block)]
    return b"".join(block[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True))


def _has_blank_line(block: bytes) -> bool:
    return block[:1] in b"\r\n" or b"\n\n" in block or b"\n\r\n" in block


def _integers_are_plain(block: bytes) -> bool:
    """Return False if Arrow could read different ids as one number, as with 007, 0x7 and 7."""
    data = np.frombuffer(block, np.uint8)
    starts_number = (data[1:-1] == ord("0")) & (data[:-2] - ord(".") > 11)  # not after . or 0-9
    after = np.concatenate([data[1:2][data[:1] == ord("0")], data[2:][starts_number]])
    return not ((after - ord("0") < 10) | (after | 32 == ord("x"))).any()


def _normalise_spaces(block: bytes) -> bytes:
    """Collapse each run of spaces and tabs to one space, and trim each line."""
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
    """Return False if a row may be blank, a repeated header, or rows joined by stray quotes."""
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
    header_cell = layout.columns[wanted[0]]
    same_length = arrays.take(columns[0], np.flatnonzero(lengths == len(header_cell.encode())))
    return not len(same_length) or header_cell not in same_length.tolist()


_BLANK_HINT = "remove the line, or write -1 or NaN in it for a node without a label"


# A file's head is parsed once for each way to read it: with or without quotes, and as nodes or not.
_HEADS: WeakKeyDictionary[File, dict[tuple[bool, bool], Head]] = WeakKeyDictionary()


def read_head(
    file: File, *, quotes: bool, is_node_table: bool = False, delimiter: str | None = None
) -> Head:
    """Parse a file's first block. Its delimiter is detected unless it is given."""
    heads = _HEADS.setdefault(file, {})
    for (has_quotes, is_of_nodes), head in heads.items():
        is_same = head.dialect.delimiter == delimiter if delimiter else is_of_nodes == is_node_table
        if has_quotes == quotes and is_same:
            return head
    block, is_whole_file = read_first_block(file)
    try:
        head = Head(
            file.name,
            block,
            is_whole_file=is_whole_file,
            quotes=quotes,
            is_node_table=is_node_table,
            delimiter=delimiter,
        )
    except BadRow as error:
        raise _bad_row_error(file, 0, 0, error) from error
    if delimiter is None:
        heads[quotes, is_node_table] = head
    return head


def text_table(name: str, files: Sequence[File], head: Head, header: bool) -> Table:
    """Return one table from one or more files. `head` is the head of the first."""
    layout = detect_layout(head, header)
    if not layout.columns:
        raise InputError(f"{files[0].name} has no rows.", "check that the file is complete")

    def parts(wanted: Sequence[int], *, as_stored: bool = False) -> Parts:
        for file in files:
            blocks = text_blocks(file)
            first, file_layout, columns = next(blocks, b""), layout, wanted
            if file is not files[0] and not (layout.preamble and first.startswith(layout.preamble)):
                file_head = read_head(
                    file, quotes=head.dialect.quotes, is_node_table=head.dialect.width == 1
                )
                file_layout = detect_layout(file_head, header)
                if not file_layout.columns:
                    continue
                selected = [layout.all_columns[column] for column in wanted]
                columns = positions_in_part(file.name, file_layout.all_columns, selected)
            for number, block in enumerate(chain([first[len(file_layout.preamble) :]], blocks)):
                yield partial(
                    _parse_block, file, file_layout, columns, number, block, as_stored=as_stored
                )

    size = sum(file.decompressed_size for file in files)
    rows = size * (max(map(head.block.count, (b"\n", b"\r"))) + 1) // max(len(head.block), 1)
    lines = "lines" if head.title_rows > 1 else "line"
    skipped = f"Skipped {head.title_rows} title {lines} in {files[0].name}."
    return Table(
        name=name,
        columns=tuple(layout.all_columns),
        has_header=header or head.commented_header() is not None,
        delimiter=head.dialect.delimiter,
        parts=parts,
        stored_columns=stored_reader(name, rows, partial(parts, as_stored=True)),
        sample=lambda position: [
            row.cells[position] for row in layout.sample if position < len(row.cells)
        ],
        rows=rows,
        notes=(skipped,) if head.title_rows else (),
    )


def _parse_block(
    file: File, layout: Layout, wanted: Sequence[int], number: int, block: bytes, *, as_stored: bool
) -> Batch:
    """Parse block `number` of a file. `as_stored` gives untrimmed text, as in `Table.stored`."""
    skipped = 0 if number else len(layout.preamble.splitlines())

    def where(row: int) -> str:
        """Locate a row by reading the block again, which saves keeping it with the batch."""
        reread = next(islice(text_blocks(file), number, None))
        reread = reread if number else reread[len(layout.preamble) :]
        line = next(islice(_parse_rows(layout, wanted, reread), row, None)).line
        return f"{file.name}, line {_line_number(file, number, skipped + line)}"

    columns = None
    if max(wanted) < len(layout.columns):
        columns = _parse_with_arrow(layout, wanted, block, as_text=as_stored)
    if columns is None:
        try:
            rows = [row.cells for row in _parse_rows(layout, wanted, block, as_stored=as_stored)]
        except BadRow as error:
            raise _bad_row_error(file, number, skipped, error) from error
        columns = [_text_column(rows, position, as_stored=as_stored) for position in wanted]
    if as_stored:
        return Batch(list(map(arrays.to_text, columns)), where)
    last_line = block[block.rfind(b"\n") + 1 :]
    lacks_newline = bool(last_line[-1:].strip(b' \t\r"')) and not set(last_line) & set(b"#%")
    return Batch(columns, where, lacks_newline and len(columns[0]) > 0)


def _text_column(rows: list[list[str]], position: int, *, as_stored: bool) -> Column:
    if not as_stored:
        return arrays.text_array([row[position] for row in rows])
    cells = [row[position] if position < len(row) else None for row in rows]
    return pa.array(cells, "large_string")


def _line_number(file: File, block: int, line: int) -> int:
    """Return the 1-based line number in the file of a line in a block, by reading it again."""
    return sum(len(before.splitlines()) for before in islice(text_blocks(file), block)) + line + 1


def _bad_row_error(file: File, block: int, skipped: int, error: BadRow) -> InputError:
    line, problem, hint = error.args
    number = _line_number(file, block, skipped + line)
    error_class = LineBreakInCell if isinstance(error, LineBreakInRow) else InputError
    return error_class(f"{file.name}, line {number} {problem}.", hint)


def _parse_rows(
    layout: Layout, wanted: Sequence[int], block: bytes, *, as_stored: bool = False
) -> Iterator[Row]:
    """Yield a block's data rows, padded to the table's width. Raise BadRow for a bad one."""
    delimiter, width, lines = layout.dialect.delimiter, len(layout.columns), split_lines(block)
    has_integer_ids = wanted[0] in layout.integers
    for row in layout.dialect.rows(lines):
        cells, line = row.cells, lines[row.line]
        if cells == layout.header and not layout.header_looks_like_data:  # files joined with cat
            continue
        if delimiter == ONE_COLUMN and row.line and lines[row.line - 1].isspace():
            raise BadRow(row.line - 1, "is blank, so the rows below may be off by one", _BLANK_HINT)
        if delimiter == "\t" and len(cells) < width and has_integer_ids:
            cells = line.split()  # a line with spaces among lines with tabs
        # Editors trim a trailing tab, which leaves a row without its last, empty cell.
        trimmed = delimiter in ("\t", SPACES) and len(cells) == width - 1 and line.endswith("\n")
        trimmed = trimmed and (not has_integer_ids or INTEGER.fullmatch(cells[0]) is not None)
        trimmed = trimmed or (layout.header is None and layout.is_r_matrix_header(cells))
        # Without a header, nothing says which cells a ragged row has or lacks.
        needed = max(wanted) + 1 if layout.header else width
        is_short = len(cells) < needed and not (trimmed and wanted[-1] == width - 1)
        if (is_short and not (as_stored and layout.header)) or any(cells[width:]):
            count = f"{len(cells)} cells" if len(cells) > 1 else f"{len(cells)} cell"
            hint = ROW_HINT
            if not layout.header and len({len(other.cells) for other in layout.sample}) > 2:
                hint = (
                    "if each line is a node and its neighbours, end the file's name in .adjlist; "
                    "if it is a node and its labels, give --label-type multi"
                )
            raise BadRow(row.line, f"has {count}, not {width}: {quoted(line.strip())}", hint)
        if as_stored and cells is row.cells:
            cells = layout.dialect.untrimmed(row, lines)
        if not as_stored or max(wanted) >= width:
            cells += [""] * (width - len(cells))
        if max(wanted) >= width:
            cells[width:] = networkx_lines.attribute_cells(
                layout.dialect.protect_tuples(line), layout.attributes
            )
        if not as_stored and any("\n" in cells[column] for column in wanted):
            problem = "has a quote that runs over the end of the line"
            raise LineBreakInRow(row.line, problem, QUOTE_HINT)
        yield Row(row.line, cells)
