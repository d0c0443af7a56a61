"""The command line: the only code that prints or exits. It loads no numeric library itself."""

import gc
import os
import signal
import sys


def _exit_at_once(number: int, frame: object) -> None:
    os._exit(128 + number)


def main() -> None:
    # The imports come after this: while they run there is nothing to clean up, and Python would
    # print a traceback for Ctrl-C. A background job is started deaf to it, and stays so.
    usual = signal.getsignal(signal.SIGINT)
    abrupt = signal.SIG_IGN if usual == signal.SIG_IGN else _exit_at_once
    signal.signal(signal.SIGINT, abrupt)
    if sys.argv[1:2] != ["probe"]:  # nothing else uses BLAS, whose idle threads would spin
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    from graphaudit.cli.app import run
    from graphaudit.cli.stdout import guard_stdout

    terminated = False

    def terminate(number: int, frame: object) -> None:
        """Unwinding, unlike dying, removes temporary files."""
        nonlocal terminated
        terminated = True  # DuckDB turns the exception into one that looks like Ctrl-C
        sys.exit(128 + number)

    guard_stdout()
    signal.signal(signal.SIGTERM, terminate)
    signal.signal(signal.SIGINT, usual)
    code = run(sys.argv[1:])
    signal.signal(signal.SIGINT, abrupt)
    gc.freeze()
    sys.exit(128 + signal.SIGTERM if terminated else code)
