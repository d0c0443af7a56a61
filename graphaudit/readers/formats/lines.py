"""Read a text file of any encoding as UTF-8 blocks that end at row boundaries."""

import codecs
import io
from collections.abc import Iterator
from pathlib import Path

from graphaudit import budget, limits, storage
from graphaudit.errors import InputError
from graphaudit.readers.files import BLOCK_BYTES, HEAD_BYTES, File, local_file, reading


def text_blocks(file: File) -> Iterator[bytes]:
    """Yield blocks of whole rows. The first is small, so that sniffing the layout is cheap."""
    rest = b""
    with reading(file.name, "text"):
        for chunk in _utf8_chunks(file):
            data = rest + chunk
            cut = _last_row_end(data)
            if cut == 0 and len(data) > limits.LINE_BYTES:
                raise InputError(
                    f"{file.name} has a line, or an unclosed quote, longer than "
                    f"{limits.LINE_BYTES >> 20} MiB.",
                    "check that this is a table with one edge or node on each line",
                )
            if cut:
                yield data[:cut]
            rest = data[cut:]
    if rest:
        yield rest


def read_first_block(file: File) -> tuple[bytes, bool]:
    """Return the first block, and whether it is known to be the whole file."""
    blocks = text_blocks(file)
    block = next(blocks, b"")
    if len(block) < HEAD_BYTES // 4:  # the file is short, but its last line may lack a newline
        block += next(blocks, b"")
    return block, len(block) < HEAD_BYTES // 4


def read_whole_text(file: File) -> bytes:
    """Return the whole file as UTF-8, with no limit on the length of a line."""
    with reading(file.name, "text"):
        return b"".join(_utf8_chunks(file))


def numbered_lines(file: File) -> Iterator[tuple[int, str]]:
    """Yield each line that is not blank, with its number from 1. Quotes have no meaning."""
    with reading(file.name, "text"):
        number, rest = 0, b""
        for chunk in _utf8_chunks(file):
            *lines, rest = (rest + chunk).splitlines(keepends=True) or [b""]
            budget.claim(len(rest), f"Reading {file.name}")
            for line in lines:
                number += 1
                if line.strip():
                    yield number, line.rstrip(b"\r\n").decode()
        if rest.strip():
            yield number + 1, rest.rstrip(b"\r\n").decode()


def read_settings_text(source: File | Path) -> str:
    """Return the text of a card, a settings file or a baseline."""
    file = source if isinstance(source, File) else local_file(source)
    if file.path:
        storage.protect(file.path)
    if file.size > limits.SETTINGS_BYTES or file.compression:
        raise InputError(
            f"{file.name} is compressed or over {limits.SETTINGS_BYTES >> 20} MiB.",
            "cards, settings and baselines are short plain files",
        )
    return read_whole_text(file).decode()


def _last_row_end(data: bytes) -> int:
    """Return the offset after the last complete row, or 0 if there is none."""
    cut = data.rfind(b"\n") + 1
    if cut == 0:  # lines may end in \r alone; a last \r may yet be followed by \n
        cut = data.rfind(b"\r", 0, -1) + 1
    # Blank lines stay with what follows, so that they end a block only at the end of the file.
    tail = data[max(cut - 4096, 0) : cut]
    blank = tail[len(tail.rstrip()) :]
    if b"\n" in blank and len(blank) < len(tail):
        cut -= len(blank) - blank.index(b"\n") - 1
    quote = data.rfind(b'"', 0, cut)
    if quote >= 0 and data.count(b'"', 0, cut) % 2:
        # The cut may be inside a quoted cell, unless the quote is a stray one, as in 5".
        before = data[quote - 1 : quote]
        if before in b',;|\t \n"':
            return data.rfind(b"\n", 0, quote) + 1
    return cut


def _utf8_chunks(file: File) -> Iterator[bytes]:
    decoder = None
    with file.open_sequential() as stream:
        buffered = stream if hasattr(stream, "peek") else io.BufferedReader(stream)  # type: ignore[type-var]
        size = HEAD_BYTES
        while chunk := buffered.read(size):
            size = BLOCK_BYTES
            if decoder is None and chunk.isascii():  # the same in every encoding
                yield chunk
                continue
            if decoder is None:
                chunk += buffered.readline(limits.LINE_BYTES)
                decoder = codecs.getincrementaldecoder(_detect_encoding(chunk))()
            yield decoder.decode(chunk).removeprefix("\ufeff").encode()
        if decoder is not None:
            decoder.decode(b"", final=True)


def _detect_encoding(sample: bytes) -> str:
    from bs4.dammit import UnicodeDammit

    # UTF-16 comes in units of two bytes, and a sample may end within one.
    whole_units = sample + b"\0" if len(sample) % 2 else sample
    detected = UnicodeDammit(whole_units, user_encodings=["utf-8", "windows-1252", "latin-1"])
    return detected.original_encoding or "utf-8"
