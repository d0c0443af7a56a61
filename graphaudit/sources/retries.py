"""When a download is tried again, and what the user is told while it waits."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import sleep
from typing import Any

from graphaudit import progress
from graphaudit.errors import DownloadError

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
