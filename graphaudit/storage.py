"""Writing files so that each is replaced whole or left as it was."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphaudit.errors import UsageError

_inputs: set[Path] = set()


def protect(path: Path) -> None:
    """Remember a file that this process relies on, so that no report is written over it."""
    _inputs.add(path.resolve())


@contextmanager
def replacing(path: Path, *, even_input: bool = False) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` if the block succeeds."""
    target = path.resolve()
    if target in _inputs and not even_input:
        raise UsageError(
            f"{path} is one of the input files, or was just written.", "write to another name"
        )
    temporary = target.with_name(f".{os.getpid()}.tmp.{target.name}")
    try:
        if path.exists() and not path.is_file() and not path.is_dir():
            yield path  # a device or a pipe, such as /dev/null, must not be replaced
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        if target.is_file():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise UsageError(
            f"{path} could not be written: {error.strerror or error}.",
            "check the path, its permissions and the free disk space",
        ) from error
    finally:
        if temporary.is_dir():
            shutil.rmtree(temporary)
        elif os.path.lexists(temporary):
            temporary.unlink()


def write_text(path: Path, text: str, *, even_input: bool = False) -> None:
    with replacing(path, even_input=even_input) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace", newline="")
