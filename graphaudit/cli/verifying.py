"""The options that `--verify` cannot apply."""

from collections.abc import Mapping
from typing import Any

from graphaudit.errors import UsageError


def reject_beside_verify(given: Mapping[str, Any], *keys: str) -> None:
    """Refuse these options of a command, and those that no comparison can apply."""
    for key in (*keys, "digits", "figures"):
        if given.get(key) is not None and given[key] is not False:
            raise UsageError(
                f"--{key} does not apply to --verify, which compares each table as it was printed.",
                f"leave out --{key} or --verify",
            )
