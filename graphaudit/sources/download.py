"""Copying one URL to a file, from its host or from the mirror."""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

from graphaudit import progress
from graphaudit.errors import DownloadError

ATTEMPTS = 4
FIRST_WAIT = 0.5  # seconds; it doubles with each attempt
TIMEOUT = 60
_CHUNK = 1 << 18
NETWORK_HINT = "check the connection and any proxy, or set GRAPHAUDIT_MIRROR"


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
    import requests
    import urllib3

    for attempt in range(ATTEMPTS):
        try:
            return _attempt(url, part, hashed, most)
        except requests.exceptions.SSLError as error:
            raise DownloadError(
                f"The TLS certificate of {shown(url)} could not be verified.",
                "behind a proxy that inspects traffic, set REQUESTS_CA_BUNDLE to its certificate",
            ) from error
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            response = getattr(error, "response", None)
            status = None if response is None else response.status_code
            problem = f"HTTP {status}" if status else "the connection failed or was cut"
            if attempt + 1 == ATTEMPTS or (
                status and status < 500 and status not in (408, 416, 429)
            ):
                hint = (
                    "the file may have moved; fetch --from PATH takes a copy"
                    if status
                    else NETWORK_HINT
                )
                raise DownloadError(
                    f"{shown(url)} could not be downloaded: {problem}.", hint
                ) from None
            time.sleep(FIRST_WAIT * 2**attempt)
    return None


def validator_of(part: Path) -> Path:
    return part.with_name(part.name + ".version")


def _attempt(url: str, part: Path, hashed: bool, most: int | None) -> None:
    import requests

    validator, headers = validator_of(part), {"Accept-Encoding": "identity"}
    version = validator.read_text() if validator.exists() else ""
    held = part.stat().st_size if part.exists() and (hashed or version) else 0
    if held:
        headers["Range"] = f"bytes={held}-"
        headers |= {} if hashed else {"If-Range": version}
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
        continues = response.headers.get("Content-Range", "").startswith(f"bytes {held}-")
        if response.status_code == 416 or (response.status_code == 206 and not continues):
            part.unlink(missing_ok=True)
            raise requests.ConnectionError
        response.raise_for_status()
        if url.startswith("https:") and not response.url.startswith("https:") and not hashed:
            raise DownloadError(f"{shown(url)} redirects away from HTTPS.", "use fetch --from PATH")
        held = held if response.status_code == 206 else 0
        length = response.headers.get("Content-Length", "")
        total = held + int(length) if length.isdecimal() else None
        if "text/html" in response.headers.get("Content-Type", ""):
            raise not_data(url)
        if most is not None and (total or 0) > most:
            raise TooLarge
        name = part.name.removesuffix(".part")
        with part.open("ab" if held else "wb") as file, progress.task(name, total) as advance:
            validator.write_text(
                response.headers.get("ETag") or response.headers.get("Last-Modified", "")
            )
            advance(held)
            for chunk in _chunks(response):
                if most is not None and file.tell() + len(chunk) > most:
                    raise TooLarge
                advance(file.write(chunk))


def _chunks(response: Any) -> Iterator[bytes]:
    """The bytes as sent, each piece as it arrives, so that a cut connection loses none."""
    return iter(lambda: response.raw.read1(_CHUNK, decode_content=False), b"")


def not_data(place: str | Path) -> DownloadError:
    return DownloadError(
        f"{shown(place)} gave a web page or nothing in place of the data.",
        "Google Drive does so when a file is gone or over its quota; download the file in a "
        "browser and give it to fetch NAME --from PATH",
    )
