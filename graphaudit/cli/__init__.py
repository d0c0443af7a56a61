"""The command line: the only code that prints or exits. It loads no numeric library itself."""

import gc
import os
import sys
from signal import SIG_IGN, SIGINT, SIGTERM, getsignal
from signal import signal as set_handler  # `signal` here is the command's module


def _exit_at_once(number: int, frame: object) -> None:
    os._exit(128 + number)


def main() -> None:
    # The imports come after this: while they run there is nothing to clean up, and Python would
    # print a traceback for Ctrl-C. A background job is started deaf to it, and stays so.
    usual = getsignal(SIGINT)
    abrupt = SIG_IGN if usual == SIG_IGN else _exit_at_once
    set_handler(SIGINT, abrupt)
    if sys.argv[1:2] != ["probe"]:  # elsewhere BLAS has little to do, and its idle threads spin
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
    set_handler(SIGTERM, terminate)
    set_handler(SIGINT, usual)
    code = run(sys.argv[1:])
    set_handler(SIGINT, abrupt)
    gc.freeze()
    sys.exit(128 + SIGTERM if terminated else code)
