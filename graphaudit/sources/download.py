"""Copying one URL to a file, from its host or from the mirror.

When a download is tried again, and what the user is told while it waits.
"""

import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from time import sleep
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

from graphaudit import progress
from graphaudit.errors import DownloadError
from graphaudit.readers.files import check_expansion, compression_of

ATTEMPTS = 4  # in a row without progress
FIRST_WAIT = 0.5  # seconds; it doubles with each such attempt
LONGEST_WAIT = 300  # of those that a server asks for
QUIET = 5  # seconds of silence before the user is told
TIMEOUT = 60
_PASSING = (408, 416, 429)  # client errors that another attempt may not meet


def retry(name: str, attempt: Callable[[], None], held: Callable[[], int]) -> None:
    """Call `attempt` until it succeeds. `held` gives the bytes that have arrived."""
    import requests
    import urllib3

    furthest = failures = 0
    while True:
        try:
            return attempt()
        except requests.exceptions.SSLError as error:
            raise DownloadError(
                f"The TLS certificate of {name} could not be verified.",
                "behind a proxy that inspects traffic, set REQUESTS_CA_BUNDLE to its certificate",
            ) from error
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            # A server that starts again and is cut at the same place makes no progress.
            failures = 0 if held() > furthest else failures + 1
            furthest = max(furthest, held())
            _wait_or_give_up(name, error, failures)


def _wait_or_give_up(name: str, error: Exception, failures: int) -> None:
    import requests
    import urllib3

    response = getattr(error, "response", None)
    hint = "check the connection and any proxy, or set GRAPHAUDIT_MIRROR"
    asked, lasting = 0.0, False
    if response is not None:
        status, asked = response.status_code, _retry_after(response)
        lasting = status < 500 and status not in _PASSING
        problem = f"HTTP {status}"
        if asked:
            problem += f", and the server asks for a wait of {asked:.0f} s"
        hint = "the file may have moved" if lasting else "try again later"
        hint += "; fetch --from PATH takes a copy"
    elif isinstance(error, requests.Timeout | urllib3.exceptions.ReadTimeoutError):
        problem = f"the server sent nothing for {TIMEOUT} s"
    else:
        problem = "the connection failed or was cut"
    if lasting or failures >= ATTEMPTS or asked > LONGEST_WAIT:
        raise DownloadError(f"{name} could not be downloaded: {problem}.", hint) from None
    wait = max(asked, FIRST_WAIT * 2 ** max(failures - 1, 0))
    progress.notice(f"{name}: {problem}. Trying again in {wait:.3g} s.")
    sleep(wait)


def _retry_after(response: Any) -> float:
    """The seconds that the server asks for, as a number or as a date."""
    import urllib3

    with suppress(urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    return 0


@contextmanager
def watching(name: str) -> Iterator[Callable[[], None]]:
    """Tell the user if the server falls silent. Call the yielded function whenever it sends."""
    heard, done = threading.Event(), threading.Event()

    def watch() -> None:
        while not done.wait(QUIET):
            if not heard.is_set():
                progress.notice(
                    f"{name} has sent nothing for {QUIET} s; waiting up to {TIMEOUT} s."
                )
                return
            heard.clear()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield heard.set
    finally:
        done.set()


_CHUNK = 1 << 18
_GZIP_START = b"\x1f\x8b"
_WEAK_ETAG = "W/"  # It does not promise the same bytes, so RFC 9110 forbids it in If-Range.


class TooLarge(Exception):
    """The server announces, or sends, more than was allowed."""


def mirror() -> str:
    return os.environ.get("GRAPHAUDIT_MIRROR", "")


def mirrored(url: str) -> str | Path:
    """Where to read a URL: itself, or <host>/<path> under GRAPHAUDIT_MIRROR."""
    if not (base := mirror()):
        return url
    parts = urlsplit(url)
    # Google Drive keeps a file's id in the query.
    path = "/".join([unquote(parts.path).strip("/"), *parse_qs(parts.query).get("id", [])])
    if base.startswith(("http://", "https://")):
        return f"{base.rstrip('/')}/{parts.hostname}/{quote(path)}"
    return Path(base.removeprefix("file://")).expanduser() / str(parts.hostname) / path


def shown(place: str | Path) -> str:
    """A URL without the password or token that it may carry."""
    if isinstance(place, Path):
        return str(place)
    return re.sub(r"//[^/]*@", "//", re.sub(r"([?&](?!id=)[^=&]*=)[^&]*", r"\1...", place))


def download(url: str, part: Path, *, hashed: bool, most: int | None) -> None:
    """Complete `part`, resuming what it holds. Without a hash, resume only an unchanged file."""

    def attempt() -> None:
        if _receive(url, part, hashed, most) == "gzip":
            _decode(part, most)

    retry(shown(url), attempt, lambda: part.stat().st_size if part.exists() else 0)


def version_file(part: Path) -> Path:
    """Holds the server's name for the version in `part`, and on a second line its encoding."""
    return part.with_name(part.name + ".version")


def _receive(url: str, part: Path, hashed: bool, most: int | None) -> str:
    """Complete `part` with the bytes as they are sent, and return their encoding."""
    import requests

    record, headers = version_file(part), {"Accept-Encoding": "identity"}
    version, _, held_encoding = (record.read_text() if record.exists() else "").partition("\n")
    can_resume = hashed or (version and not version.startswith(_WEAK_ETAG))
    held = part.stat().st_size if part.exists() and can_resume else 0
    if held:
        headers["Range"] = f"bytes={held}-"
        if not hashed:
            headers["If-Range"] = version
    with (
        watching(shown(url)) as heard,
        requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response,
    ):
        heard()
        if response.status_code != 416:
            response.raise_for_status()
        encoding = _encoding(url, part, response)
        follows = response.headers.get("Content-Range", "").startswith(f"bytes {held}-")
        continues = follows and (not held or encoding == held_encoding)
        if response.status_code == 416 or (response.status_code == 206 and not continues):
            part.unlink(missing_ok=True)
            raise requests.ConnectionError
        if url.startswith("https:") and not response.url.startswith("https:") and not hashed:
            raise DownloadError(f"{shown(url)} redirects away from HTTPS.", "use fetch --from PATH")
        held = held if response.status_code == 206 else 0
        length = response.headers.get("Content-Length", "")
        total = held + int(length) if length.isdecimal() else None
        if "text/html" in response.headers.get("Content-Type", ""):
            raise not_data(url)
        if most is not None and encoding:
            most += most // 100 + 1024  # gzip makes compressed data a little larger
        _check_size(total or 0, most)
        with part.open("ab" if held else "wb") as file, progress.task(part.stem, total) as advance:
            record.write_text(f"{_version(response.headers)}\n{encoding}")
            advance(held)
            for chunk in _chunks(response):
                heard()
                _check_size(file.tell() + len(chunk), most)
                advance(file.write(chunk))
    whole = response.headers.get("Content-Range", "").rpartition("/")[2]
    if whole.isdecimal() and part.stat().st_size < int(whole):  # a server may send a shorter range
        raise requests.ConnectionError
    return encoding


def _version(headers: Mapping[str, str]) -> str:
    """The ETag, or else Last-Modified unless the file could change again within that second."""
    from email.utils import parsedate_to_datetime

    if etag := headers.get("ETag"):
        return etag
    try:
        modified, sent = (parsedate_to_datetime(headers[key]) for key in ("Last-Modified", "Date"))
    except (KeyError, ValueError):
        return ""
    return headers["Last-Modified"] if modified.timestamp() < sent.timestamp() else ""


def _check_size(size: int, most: int | None) -> None:
    if most is not None and size > most:
        raise TooLarge


def _encoding(url: str, part: Path, response: Any) -> str:
    """Some servers compress although they are asked not to. Others put a charset in the header."""
    named = response.headers.get("Content-Encoding", "").strip().lower()
    if named in ("br", "deflate") or (named == "zstd" and compression_of(part.stem) != ".zst"):
        raise DownloadError(
            f"{shown(url)} was sent in the encoding {named}, which was not asked for.",
            "download the file in a browser and give it to fetch NAME --from PATH",
        )
    return "gzip" if named in ("gzip", "x-gzip") else ""


def _decode(part: Path, most: int | None) -> None:
    """Undo the server's gzip, but not the file's own, which servers label in the same way."""
    import gzip
    import zlib

    import requests

    with part.open("rb") as stream:
        if stream.read(2) != _GZIP_START:
            return
    decoded, size = part.with_name(part.name + ".decoded"), part.stat().st_size
    try:
        with gzip.open(part) as stream, decoded.open("wb") as file:
            is_gzip_file = compression_of(part.stem) in (".gz", ".gzip")
            if is_gzip_file and not stream.peek(2).startswith(_GZIP_START):
                return
            while chunk := stream.read(_CHUNK):
                file.write(chunk)
                _check_size(file.tell(), most)
                check_expansion(part.stem, size, file.tell())
        version_file(part).unlink()
        decoded.replace(part)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        part.unlink()
        raise requests.ConnectionError from error
    finally:
        decoded.unlink(missing_ok=True)


def _chunks(response: Any) -> Iterator[bytes]:
    """The bytes as sent, each piece as it arrives, so that a cut connection loses none."""
    return iter(lambda: response.raw.read1(_CHUNK, decode_content=False), b"")


def not_data(place: str | Path) -> DownloadError:
    return DownloadError(
        f"{shown(place)} gave a web page or nothing in place of the data.",
        "Google Drive does so when a file is gone or over its quota; download the file in a "
        "browser and give it to fetch NAME --from PATH",
    )
