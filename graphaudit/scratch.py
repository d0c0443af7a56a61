"""Private scratch folders, in which output is written before it is moved into place.

A scratch folder lies beside its target and holds:

    lock        locked for as long as the run is alive, however it ends
    new/NAME    the output; `new` is made only once the lock is held
    old/NAME    the folder that is being replaced, from the start of the swap

If `new/NAME` and `old/NAME` both exist, the swap stopped halfway and the old folder is put back.
"""

import os
import re
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_PREFIX = ".graphaudit-scratch-"  # readers skip names that start with a dot
_LOCK, _NEW, _OLD = "lock", "new", "old"


@contextmanager
def beside(target: Path) -> Iterator[Path]:
    """Yield a path with the name of `target` that only this user can reach, and then remove it."""
    from filelock import FileLock

    _remove_abandoned(target.parent)
    lock = ExitStack()
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=target.parent))
    try:
        # Where the file system has no locks, no other run can take this one either.
        with suppress(OSError, NotImplementedError):
            lock.enter_context(FileLock(folder / _LOCK))
        (folder / _NEW).mkdir(mode=0o700)
        yield folder / _NEW / target.name
    finally:
        with _signals_deferred(), lock:
            _remove(folder, lock)
    _remove_earlier_release(target)


def swap_folder(new: Path, target: Path) -> None:
    """Put a folder from `beside` in the place of an existing one, which is then deleted."""
    scratch = new.parent.parent
    with _signals_deferred():
        (scratch / _OLD).mkdir(mode=0o700)
        target.rename(scratch / _OLD / target.name)
        new.rename(target)
        shutil.rmtree(scratch / _OLD, ignore_errors=True)


def _remove(folder: Path, lock: ExitStack) -> None:
    """Delete a scratch folder, unless it holds the only copy of something that cannot go back."""
    for old in list((folder / _OLD).glob("*")):
        if (folder / _NEW / old.name).exists():
            target = folder.parent / old.name
            if os.path.lexists(target):
                return
            old.rename(target)
    for name in (_OLD, _NEW):
        shutil.rmtree(folder / name, ignore_errors=True)
    lock.close()  # Windows and NFS cannot delete a file that is open
    shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned(parent: Path) -> None:
    """Clean up after this user's runs that were killed."""
    from filelock import FileLock

    for folder in list(parent.glob(f"{_PREFIX}*")):
        with suppress(OSError, NotImplementedError), ExitStack() as lock:
            if _is_ours(folder) and (folder / _NEW).is_dir():
                lock.enter_context(FileLock(folder / _LOCK, timeout=0))  # Timeout is an OSError
                _remove(folder, lock)


def _remove_earlier_release(target: Path) -> None:
    """Release 0.2.0 wrote to `.PID.tmp.NAME`. That is redundant once `target` is written."""
    pattern = re.compile(rf"\.(\d{{1,9}})\.tmp\.{re.escape(target.name)}")
    for path in list(target.parent.glob(".*.tmp.*")):
        if match := pattern.fullmatch(path.name):
            import psutil

            with suppress(OSError):
                if _is_ours(path) and not psutil.pid_exists(int(match[1])):
                    shutil.rmtree(path) if path.is_dir() else path.unlink()


def _is_ours(path: Path) -> bool:
    is_owned = not hasattr(os, "geteuid") or path.lstat().st_uid == os.geteuid()
    return is_owned and not path.is_symlink()


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Hold back Ctrl-C and SIGTERM until the block ends. Only the main thread can do that."""
    received: list[int] = []
    try:
        with ExitStack() as handlers:
            if threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM):
                    if (usual := signal.getsignal(number)) is not None:
                        handlers.callback(signal.signal, number, usual)
                        signal.signal(number, lambda number, _: received.append(number))
            yield
    finally:
        for pending in received:
            signal.raise_signal(pending)
