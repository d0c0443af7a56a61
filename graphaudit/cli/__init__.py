"""The command line: the only code that prints or exits. It imports no numeric library itself."""

import gc
import os
import signal
import sys
from types import FrameType

_SIGNAL_EXIT_BASE = 128  # a shell reports death by signal N as exit code 128 + N
_GC_THRESHOLD = 200_000  # imports allocate many objects and no garbage; Python's default is 700


def _exit_immediately(signal_number: int, frame: FrameType | None) -> None:
    os._exit(_SIGNAL_EXIT_BASE + signal_number)


def main() -> None:
    """Set up the process, run the command in `sys.argv`, and exit with its code."""
    # During the imports there is nothing to clean up, and Python would print a traceback for
    # Ctrl-C. A background job starts with SIGINT ignored, and keeps it ignored.
    original_handler = signal.getsignal(signal.SIGINT)
    quiet_handler = signal.SIG_IGN if original_handler == signal.SIG_IGN else _exit_immediately
    signal.signal(signal.SIGINT, quiet_handler)
    if sys.argv[1:2] != ["probe"]:  # elsewhere BLAS has little to do, and its idle threads spin
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_GC_THRESHOLD)
    from graphaudit.cli.app import run
    from graphaudit.cli.console import guard_stdout

    was_terminated = False

    def terminate(signal_number: int, frame: FrameType | None) -> None:
        """Exit by raising an exception, so that temporary files are removed."""
        nonlocal was_terminated
        was_terminated = True  # DuckDB turns the exception into one that looks like Ctrl-C
        sys.exit(_SIGNAL_EXIT_BASE + signal_number)

    guard_stdout()
    signal.signal(signal.SIGTERM, terminate)
    signal.signal(signal.SIGINT, original_handler)
    exit_code = run(sys.argv[1:])
    signal.signal(signal.SIGINT, quiet_handler)
    gc.freeze()  # skips the garbage collection at exit
    sys.exit(_SIGNAL_EXIT_BASE + signal.SIGTERM if was_terminated else exit_code)
