"""Download one URL from its host or from the mirror, with retries and resumption."""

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
from graphaudit.readers.files import check_expansion, compression_suffix

ATTEMPTS = 4  # consecutive attempts without progress
FIRST_WAIT_SECONDS = 0.5  # seconds; it doubles with each such attempt
MAX_WAIT_SECONDS = 300  # seconds; a longer Retry-After ends the download
STALL_SECONDS = 5  # seconds of silence before the user is told
TIMEOUT = 60  # seconds
_TRANSIENT_STATUSES = (408, 416, 429)  # client errors that are worth a retry


def _retry(name: str, attempt: Callable[[], None], received: Callable[[], int]) -> None:
    """Call `attempt` until it succeeds, with backoff. `received` returns the bytes so far."""
    import requests
    import urllib3

    most_received = failures = 0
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
            failures = 0 if received() > most_received else failures + 1
            most_received = max(most_received, received())
            _wait_or_give_up(name, error, failures)


def _wait_or_give_up(name: str, error: Exception, failures: int) -> None:
    import requests
    import urllib3

    response = getattr(error, "response", None)
    hint = "check the connection and any proxy, or set GRAPHAUDIT_MIRROR"
    requested_wait, is_permanent = 0.0, False
    if response is not None:
        status, requested_wait = response.status_code, _retry_after(response)
        is_permanent = status < 500 and status not in _TRANSIENT_STATUSES
        problem = f"HTTP {status}"
        if requested_wait:
            problem += f", and the server asks for a wait of {requested_wait:.0f} s"
        hint = "the file may have moved" if is_permanent else "try again later"
        hint += "; fetch --from PATH takes a copy"
    elif isinstance(error, requests.Timeout | urllib3.exceptions.ReadTimeoutError):
        problem = f"the server sent nothing for {TIMEOUT} s"
    else:
        problem = "the connection failed or was cut"
    if is_permanent or failures >= ATTEMPTS or requested_wait > MAX_WAIT_SECONDS:
        raise DownloadError(f"{name} could not be downloaded: {problem}.", hint) from None
    wait = max(requested_wait, FIRST_WAIT_SECONDS * 2 ** max(failures - 1, 0))
    progress.notice(f"{name}: {problem}. Trying again in {wait:.3g} s.")
    sleep(wait)


def _retry_after(response: Any) -> float:
    """Return the seconds in the Retry-After header, which is a number or a date."""
    import urllib3

    with suppress(urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    return 0


@contextmanager
def _warn_if_stalled(name: str) -> Iterator[Callable[[], None]]:
    """Tell the user if the server stalls. Call the yielded function whenever data arrives."""
    activity, done = threading.Event(), threading.Event()

    def watch() -> None:
        while not done.wait(STALL_SECONDS):
            if not activity.is_set():
                progress.notice(
                    f"{name} has sent nothing for {STALL_SECONDS} s; waiting up to {TIMEOUT} s."
                )
                return
            activity.clear()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield activity.set
    finally:
        done.set()


_CHUNK_BYTES = 1 << 18
_GZIP_MAGIC = b"\x1f\x8b"
_WEAK_ETAG = "W/"  # may cover different bytes, so RFC 9110 forbids it in If-Range


class TooLarge(Exception):
    """The server announces, or sends, more than was allowed."""


def mirror() -> str:
    return os.environ.get("GRAPHAUDIT_MIRROR", "")


def mirror_location(url: str) -> str | Path:
    """Return the URL itself, or <host>/<path> under GRAPHAUDIT_MIRROR if that is set."""
    if not (base := mirror()):
        return url
    parts = urlsplit(url)
    # Google Drive keeps a file's id in the query.
    path = "/".join([unquote(parts.path).strip("/"), *parse_qs(parts.query).get("id", [])])
    if base.startswith(("http://", "https://")):
        return f"{base.rstrip('/')}/{parts.hostname}/{quote(path)}"
    return Path(base.removeprefix("file://")).expanduser() / str(parts.hostname) / path


def redact_url(location: str | Path) -> str:
    """Return a URL or path for display, without any password or token."""
    if isinstance(location, Path):
        return str(location)
    return re.sub(r"//[^/]*@", "//", re.sub(r"([?&](?!id=)[^=&]*=)[^&]*", r"\1...", location))


def download(url: str, part: Path, *, hashed: bool, max_bytes: int | None) -> None:
    """Download to `part`, resuming it if the file has a hash or is unchanged on the server."""

    def attempt() -> None:
        if _receive(url, part, hashed, max_bytes) == "gzip":
            _undo_gzip(part, max_bytes)

    _retry(redact_url(url), attempt, lambda: part.stat().st_size if part.exists() else 0)


def version_file(part: Path) -> Path:
    """Return the file that records the ETag or date of `part`, and then its encoding."""
    return part.with_name(part.name + ".version")


def _receive(url: str, part: Path, hashed: bool, max_bytes: int | None) -> str:
    """Complete `part` with the bytes as they are sent, and return their encoding."""
    import requests

    version_path, headers = version_file(part), {"Accept-Encoding": "identity"}
    record = version_path.read_text() if version_path.exists() else ""
    version, _, previous_encoding = record.partition("\n")
    can_resume = hashed or (version and not version.startswith(_WEAK_ETAG))
    received = part.stat().st_size if part.exists() and can_resume else 0
    if received:
        headers["Range"] = f"bytes={received}-"
        if not hashed:
            headers["If-Range"] = version
    with (
        _warn_if_stalled(redact_url(url)) as note_activity,
        requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response,
    ):
        note_activity()
        if response.status_code != 416:
            response.raise_for_status()
        encoding = _content_encoding(url, part, response)
        is_next_range = response.headers.get("Content-Range", "").startswith(f"bytes {received}-")
        continues = is_next_range and (not received or encoding == previous_encoding)
        if response.status_code == 416 or (response.status_code == 206 and not continues):
            part.unlink(missing_ok=True)
            raise requests.ConnectionError
        if url.startswith("https:") and not response.url.startswith("https:") and not hashed:
            raise DownloadError(
                f"{redact_url(url)} redirects away from HTTPS.", "use fetch --from PATH"
            )
        received = received if response.status_code == 206 else 0
        length = response.headers.get("Content-Length", "")
        total = received + int(length) if length.isdecimal() else None
        if "text/html" in response.headers.get("Content-Type", ""):
            raise not_data_error(url)
        if max_bytes is not None and encoding:
            max_bytes += max_bytes // 100 + 1024  # gzip makes compressed data a little larger
        _check_size(total or 0, max_bytes)
        with (
            part.open("ab" if received else "wb") as file,
            progress.task(part.stem, total) as advance,
        ):
            version_path.write_text(f"{_validator(response.headers)}\n{encoding}")
            advance(received)
            for chunk in _chunks(response):
                note_activity()
                _check_size(file.tell() + len(chunk), max_bytes)
                advance(file.write(chunk))
    full_size = response.headers.get("Content-Range", "").rpartition("/")[2]
    if full_size.isdecimal() and part.stat().st_size < int(full_size):  # a shorter range was sent
        raise requests.ConnectionError
    return encoding


def _validator(headers: Mapping[str, str]) -> str:
    """Return the ETag, or else Last-Modified unless the file could change within that second."""
    from email.utils import parsedate_to_datetime

    if etag := headers.get("ETag"):
        return etag
    try:
        modified, sent = (parsedate_to_datetime(headers[key]) for key in ("Last-Modified", "Date"))
    except (KeyError, ValueError):
        return ""
    return headers["Last-Modified"] if modified.timestamp() < sent.timestamp() else ""


def _check_size(size: int, max_bytes: int | None) -> None:
    if max_bytes is not None and size > max_bytes:
        raise TooLarge


def _content_encoding(url: str, part: Path, response: Any) -> str:
    """Return "gzip" or "". Some servers compress unasked, and some put a charset here."""
    encoding = response.headers.get("Content-Encoding", "").strip().lower()
    is_zstd_file = compression_suffix(part.stem) == ".zst"
    if encoding in ("br", "deflate") or (encoding == "zstd" and not is_zstd_file):
        raise DownloadError(
            f"{redact_url(url)} was sent in the encoding {encoding}, which was not asked for.",
            "download the file in a browser and give it to fetch NAME --from PATH",
        )
    return "gzip" if encoding in ("gzip", "x-gzip") else ""


def _undo_gzip(part: Path, max_bytes: int | None) -> None:
    """Undo the server's gzip, but not the file's own, which servers label in the same way."""
    import gzip
    import zlib

    import requests

    with part.open("rb") as stream:
        if stream.read(2) != _GZIP_MAGIC:
            return
    decoded, size = part.with_name(part.name + ".decoded"), part.stat().st_size
    try:
        with gzip.open(part) as stream, decoded.open("wb") as file:
            is_gzip_file = compression_suffix(part.stem) in (".gz", ".gzip")
            if is_gzip_file and not stream.peek(2).startswith(_GZIP_MAGIC):
                return
            while chunk := stream.read(_CHUNK_BYTES):
                file.write(chunk)
                _check_size(file.tell(), max_bytes)
                check_expansion(part.stem, size, file.tell())
        version_file(part).unlink()
        decoded.replace(part)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        part.unlink()
        raise requests.ConnectionError from error
    finally:
        decoded.unlink(missing_ok=True)


def _chunks(response: Any) -> Iterator[bytes]:
    """Yield the raw bytes as they arrive, so that a dropped connection loses none."""
    return iter(lambda: response.raw.read1(_CHUNK_BYTES, decode_content=False), b"")


def not_data_error(location: str | Path) -> DownloadError:
    return DownloadError(
        f"{redact_url(location)} returned a web page or an empty file instead of the data.",
        "Google Drive does so when a file is gone or over its quota; download the file in a "
        "browser and give it to fetch NAME --from PATH",
    )
