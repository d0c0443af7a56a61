"""The Spark backend, on the active session or on one that is started for the job.

graphaudit's own settings only fill in what the user has not configured.
"""

import os
import re
import shlex
import shutil
import uuid
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import unquote

from graphaudit import budget
from graphaudit.engines.sql.backend import Backend, engine_failed, scratch_folder
from graphaudit.errors import UsageError, import_extra
from graphaudit.kernels import parallel
from graphaudit.model.table import Scan

_PROPERTY = re.compile(r"^[ \t]*(spark\.[^\s=:]+)[ \t]*[=:]?[ \t]*(.*?)[ \t]*$", re.MULTILINE)
_SHELL_COMMENT = re.compile(r"(?<!\S)#.*")
_SHELL_ASSIGNMENT = re.compile(r"\b(MASTER|SPARK_DRIVER_MEMORY):?=[\"']?([^\s\"';]+)")
_FLAGS = {
    "--master": "spark.master",
    "--remote": "spark.remote",
    "--driver-memory": "spark.driver.memory",
    "--name": "spark.app.name",
}
_VARIABLES = {
    "MASTER": "spark.master",
    "SPARK_REMOTE": "spark.remote",
    "SPARK_DRIVER_MEMORY": "spark.driver.memory",
}


def hadoop_uri(path: PurePath) -> str:
    """Return an absolute path as file:///data/x or file:///C:/data/x.

    The result is not percent-encoded, because Hadoop does not decode it.
    """
    return unquote(path.as_uri())


def _read_text(path: Path) -> str:
    """Return a file's text, or an empty string if the file does not exist."""
    return path.read_text(errors="replace") if path.is_file() else ""


def _submit_arguments() -> list[tuple[str, str]]:
    """Return each word of PYSPARK_SUBMIT_ARGS paired with the next, splitting --flag=value."""
    words: list[str] = []
    for word in shlex.split(os.environ.get("PYSPARK_SUBMIT_ARGS", "")):
        words += word.split("=", 1) if word.startswith("--") else [word]
    return list(pairwise(words))


def user_configuration(package: Path) -> dict[str, str]:
    """Return the settings that spark-submit will find. `package` is pyspark's folder.

    They are read in order of rising precedence. Spark itself cannot be asked, because the answer
    decides how its JVM is started.
    """
    home = Path(os.environ.get("SPARK_HOME") or package)
    folder, arguments = Path(os.environ.get("SPARK_CONF_DIR") or home / "conf"), _submit_arguments()
    settings = {key: os.environ[name] for name, key in _VARIABLES.items() if os.environ.get(name)}
    script = _SHELL_COMMENT.sub("", _read_text(folder / "spark-env.sh"))
    settings |= {_VARIABLES[name]: value for name, value in _SHELL_ASSIGNMENT.findall(script)}
    properties = dict(arguments).get("--properties-file", folder / "spark-defaults.conf")
    settings.update(_PROPERTY.findall(_read_text(Path(properties))))
    for flag, value in arguments:
        if flag in ("--conf", "-c"):
            settings.update(_PROPERTY.findall(value))
    return settings | {_FLAGS[flag]: value for flag, value in arguments if flag in _FLAGS}


def default_settings(
    folder: Path, memory_limit: int, user_settings: Mapping[str, str], *, local: bool
) -> dict[str, str]:
    """Return settings for what the user left unset. `folder` is scratch space on the driver."""
    settings = {
        "spark.app.name": "graphaudit",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": hadoop_uri(folder / "warehouse"),
    }
    if local:
        (logging := folder / "log4j2.properties").write_text("rootLogger.level = off\n")
        settings |= {
            "spark.master": f"local[{parallel.USABLE}]",
            "spark.ui.enabled": "false",
            "spark.local.dir": str(folder),
            "spark.driver.defaultJavaOptions": f"-Dlog4j2.configurationFile={logging.as_uri()}",
            "spark.driver.memory": f"{max(int(0.75 * memory_limit) >> 20, 512)}m",
        }
    return {key: value for key, value in settings.items() if key not in user_settings}


# Aggregations shrink a hub's rows before they shuffle. Joins cannot, so these split its partition.
_SKEW = {
    "spark.sql.adaptive.enabled": "true",
    "spark.sql.adaptive.skewJoin.enabled": "true",
    "spark.sql.adaptive.forceOptimizeSkewedJoin": "true",
    "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "16m",
    "spark.sql.adaptive.advisoryPartitionSizeInBytes": "16m",
}
_GLOB_CHARACTER = re.compile(r"[\\*?\[\]{}]")


class Spark(Backend):
    """A Spark session. Views get a unique prefix, so they cannot replace the user's own."""

    name = "spark"

    def __init__(self, session: Any, folder: Path) -> None:
        dialect = {
            "row_id": "monotonically_increasing_id()",
            "hash": "xxhash64",
            "matches": "regexp_like",
        }
        super().__init__(
            folder,
            prefix=f"graphaudit_{uuid.uuid4().hex}_",
            raw="r",
            **dialect,
        )
        self._session = session
        self._views: set[str] = set()

    def _register(self, name: str, frame: Any) -> None:
        self._views.add(view := self.sql(f"{{{name}}}"))
        frame.createOrReplaceTempView(view)

    def fetch(self, template: str) -> Any:
        return self._session.sql(self.sql(template)).toArrow()

    def view(self, name: str, template: str) -> None:
        self._register(name, self._session.sql(self.sql(template)))

    def keep(self, name: str, template: str) -> None:
        # Row ids would differ if a lost part were recomputed; a checkpoint fails loudly instead.
        self._register(name, self._session.sql(self.sql(template)).localCheckpoint())

    def upload(self, name: str, table: Any) -> None:
        self._register(name, self._session.createDataFrame(table))

    def scan(self, name: str, scan: Scan) -> None:
        frame = scan.table
        if isinstance(frame, list):
            uris = (hadoop_uri(Path(path).absolute()) for path in frame)
            reader = self._session.read.option("parquet.page.verify-checksum.enabled", "true")
            frame = reader.parquet(*(_GLOB_CHARACTER.sub(r"\\\g<0>", uri) for uri in uris))
        columns = (
            frame[f"`{column.replace('`', '``')}`"].alias(role)
            for role, column in scan.columns.items()
        )
        self._register(name, frame.select(*columns))

    def staged(self, name: str, path: Path, columns: Mapping[str, str]) -> None:
        if _is_on_this_machine(self._session):
            return super().staged(name, path, columns)
        from pyarrow import parquet

        return self.upload(name, parquet.read_table(path))  # a cluster cannot see the folder

    def drop_views(self) -> None:
        """Remove the job's views from the session."""
        for view in self._views:
            self._session.catalog.dropTempView(view)


def _setting(session: Any, key: str) -> str | None:
    """Return a setting, or None if it is unset or hidden, as on serverless platforms."""
    from pyspark.errors import PySparkException

    try:
        return session.conf.get(key, None)
    except PySparkException:
        return None


def _is_on_this_machine(session: Any) -> bool:
    """Return whether the executors can read this machine's files.

    A Spark Connect server may report a local master, but that is local to the server.
    """
    is_client = ".connect." in type(session).__module__
    return not is_client and (_setting(session, "spark.master") or "").startswith("local")


@contextmanager
def _temporary_setting(session: Any, key: str, value: str) -> Iterator[None]:
    """Change a setting within the block. It only saves time, so a refusal is ignored."""
    from pyspark.errors import PySparkException

    before = _setting(session, key)
    with suppress(PySparkException):
        session.conf.set(key, value)
    try:
        yield
    finally:
        with suppress(PySparkException):
            if before is None:
                session.conf.unset(key)
            else:
                session.conf.set(key, before)


@contextmanager
def connect(master: str | None) -> Iterator[Spark]:
    """Provide a backend on the active session, or on a new one that is stopped afterwards."""
    sql = import_extra("pyspark.sql", "spark", "The Spark engine")
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    session = sql.SparkSession.getActiveSession()
    if session is not None and master and master != (_setting(session, "spark.master") or master):
        raise UsageError("A Spark session with another master is active.", "leave out master")
    try:
        with scratch_folder() as folder, ExitStack() as stack:
            stack.enter_context(warnings.catch_warnings(action="ignore", category=FutureWarning))
            if session is None:
                session = _start(sql, master, folder, stack)
            for key, value in _SKEW.items():
                stack.enter_context(_temporary_setting(session, key, value))
            backend = Spark(session, folder)
            stack.callback(backend.drop_views)
            yield backend
    except (Py4JError, PySparkException) as error:
        raise engine_failed("Spark", _root_cause(error)) from error


def _root_cause(error: Exception) -> object:
    """Return the root cause of an error. Spark buries an unreadable file under later failures."""
    if unread := re.search(r"Encountered error while reading file (\S+?)\.?(\s|$)", str(error)):
        return f"{unread[1]} could not be read as parquet"
    return getattr(error, "java_exception", error)


def _start(sql: Any, master: str | None, folder: Path, stack: ExitStack) -> Any:
    """Return a session, and register on `stack` the clean-up of one that is started here."""
    user_settings = user_configuration(Path(sql.__file__).parents[1])
    chosen = {"spark.master": master} if master else {}
    # A session of another thread, or of a Spark Connect server, is not ours to set up or stop.
    if sql.SparkSession._instantiatedSession is not None:
        return sql.SparkSession.builder.getOrCreate()
    if remote := user_settings.get("spark.remote"):
        return sql.SparkSession.builder.config(map={"spark.remote": remote, **chosen}).getOrCreate()
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=str(Path(home, "bin")) if home else None):
        raise UsageError(
            "The Spark engine needs Java, which was not found.",
            "install Java 17 or 21, or set JAVA_HOME",
        )
    is_submitted = "PYSPARK_GATEWAY_PORT" in os.environ  # spark-submit has set everything up
    local = not is_submitted and (master or user_settings.get("spark.master", "local")).startswith(
        "local"
    )
    settings = (
        {}
        if is_submitted
        else default_settings(folder, int(budget.limit()), user_settings, local=local)
    )
    if local and "SPARK_LOCAL_IP" not in os.environ:
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"  # listen on no outside address
        stack.callback(os.environ.pop, "SPARK_LOCAL_IP", None)
    session = sql.SparkSession.builder.config(map=settings | chosen).getOrCreate()
    stack.callback(session.stop)
    return session
