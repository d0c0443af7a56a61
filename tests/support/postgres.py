"""A temporary PostgreSQL server on loopback, for the tests and `benchmarks/postgres.py`."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HOST, ADMIN = "127.0.0.1", "admin"


def find_programs():
    """Return the folder of the server's programs, which Debian keeps off the PATH, or None."""
    on_path = [Path(path).resolve()] if (path := shutil.which("initdb")) else []
    candidates = [*on_path, *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))[::-1]]
    return next((initdb.parent for initdb in candidates if initdb.with_name("psql").exists()), None)


def _run(*command, **options):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=environment, **options
    )
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr}")
    return done.stdout.strip()


@dataclass(frozen=True)
class Server:
    programs: Path
    port: int

    def url(self, database, credentials=ADMIN):
        return f"postgresql://{credentials}@{HOST}:{self.port}/{database}"

    def sql(self, database, script):
        """Run a script as the administrator, and return what it prints."""
        options = ["-X", "-q", "-A", "-t", "-v", "ON_ERROR_STOP=1"]
        return _run(self.programs / "psql", *options, self.url(database), input=script)


@contextmanager
def running_server(programs):
    """Yield a new server. Only its administrator connects without a password."""
    with tempfile.TemporaryDirectory(prefix="graphaudit-postgres-") as folder:
        as_owner = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(folder, "nobody")
            as_owner["user"] = "nobody"
        data = Path(folder, "data")
        options = ["-U", ADMIN, "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        _run(programs / "initdb", *options, data, **as_owner)
        (data / "pg_hba.conf").write_text(
            f"host all {ADMIN} {HOST}/32 trust\nhost all all {HOST}/32 scram-sha-256\n"
        )
        with socket.create_server((HOST, 0)) as probe:
            port = probe.getsockname()[1]
        control = [programs / "pg_ctl", "-w", "-D", data, "-l", Path(folder, "log")]
        _run(*control, "-o", f"-h {HOST} -p {port} -k '' -F", "start", **as_owner)
        try:
            yield Server(programs, port)
        finally:
            _run(*control, "-m", "immediate", "stop", **as_owner)
