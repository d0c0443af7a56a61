"""Private scratch folders, in which output is written before it is moved into place.

A scratch folder lies beside its target and holds:

    lock        locked for as long as the run is alive, however it ends
    new/NAME    the output; `new` is made only once the lock is held
    old/NAME    the folder that is being replaced, from the start of the swap

If `new/NAME` and `old/NAME` both exist, the swap stopped halfway and the old folder is put back.
"""

import os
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
def temporary_beside(target: Path) -> Iterator[Path]:
    """Yield a private temporary path with the name of `target`, and clean it up afterwards."""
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


def swap_folder(new: Path, target: Path) -> None:
    """Replace the folder `target` with `new`, a scratch path, and delete the old folder."""
    scratch = new.parent.parent
    with _signals_deferred():
        (scratch / _OLD).mkdir(mode=0o700)
        target.rename(scratch / _OLD / target.name)
        new.rename(target)
        shutil.rmtree(scratch / _OLD, ignore_errors=True)


def _remove(folder: Path, lock: ExitStack) -> None:
    """Delete a scratch folder, first restoring the old folder if a swap stopped halfway.

    If the old folder's name has been taken since, the scratch folder is kept: it has the only copy.
    """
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
    """Delete the scratch folders in `parent` that this user's killed runs left behind."""
    from filelock import FileLock

    for folder in list(parent.glob(f"{_PREFIX}*")):
        with suppress(OSError, NotImplementedError), ExitStack() as lock:
            if _is_owned_by_user(folder) and (folder / _NEW).is_dir():
                lock.enter_context(FileLock(folder / _LOCK, timeout=0))  # Timeout is an OSError
                _remove(folder, lock)


def _is_owned_by_user(path: Path) -> bool:
    """Return whether a path belongs to the current user and is not a symbolic link."""
    is_owned = not hasattr(os, "geteuid") or path.lstat().st_uid == os.geteuid()
    return is_owned and not path.is_symlink()


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Delay Ctrl-C and SIGTERM until the block ends. This works only on the main thread."""
    received: list[int] = []
    try:
        with ExitStack() as handlers:
            if threading.current_thread() is threading.main_thread():
                for signal_number in (signal.SIGINT, signal.SIGTERM):
                    if (previous_handler := signal.getsignal(signal_number)) is not None:
                        handlers.callback(signal.signal, signal_number, previous_handler)
                        signal.signal(
                            signal_number, lambda signal_number, _: received.append(signal_number)
                        )
            yield
    finally:
        for pending in received:
            signal.raise_signal(pending)
