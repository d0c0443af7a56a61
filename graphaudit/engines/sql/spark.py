"""Spark, on the active session or on one started for the job."""

import os
import re
import shutil
import uuid
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from graphaudit.engines.sql.backend import Backend, engine_failed, scratch_folder
from graphaudit.errors import UsageError, import_extra
from graphaudit.readers.raw import Scan

# Aggregations shrink a hub's rows before they shuffle. Joins cannot, so these split its partition.
_SKEW = {
    "spark.sql.adaptive.enabled": "true",
    "spark.sql.adaptive.skewJoin.enabled": "true",
    "spark.sql.adaptive.forceOptimizeSkewedJoin": "true",
    "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "16m",
    "spark.sql.adaptive.advisoryPartitionSizeInBytes": "16m",
}


class Spark(Backend):
    name = "spark"

    def __init__(self, session: Any, folder: Path) -> None:
        words = {
            "row_id": "monotonically_increasing_id()",
            "hash": "xxhash64",
            "matches": "regexp_like",
        }
        super().__init__(
            folder,
            prefix=f"graphaudit_{uuid.uuid4().hex}_",
            trim="btrim",
            composed="",
            raw="r",
            **words,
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
            paths = (
                re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", str(Path(path).absolute())) for path in frame
            )
            frame = self._session.read.parquet(*(f"file://{path}" for path in paths))
        columns = (
            frame[f"`{title.replace('`', '``')}`"].alias(role)
            for role, title in scan.columns.items()
        )
        self._register(name, frame.select(*columns))

    def staged(self, name: str, path: Path, columns: Mapping[str, str]) -> None:
        if self._session.conf.get("spark.master", "").startswith("local"):
            return super().staged(name, path, columns)
        from pyarrow import parquet

        return self.upload(name, parquet.read_table(path))  # a cluster cannot see the folder

    def drop_views(self) -> None:
        for view in self._views:
            self._session.catalog.dropTempView(view)


@contextmanager
def connect(master: str | None, memory_limit: int) -> Iterator[Spark]:
    sql = import_extra("pyspark.sql", "spark", "The Spark engine")
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    session = sql.SparkSession.getActiveSession()
    if session is not None and master and master != session.conf.get("spark.master", master):
        raise UsageError("A Spark session with another master is active.", "leave out master")
    try:
        with scratch_folder() as folder, ExitStack() as stack:
            stack.enter_context(warnings.catch_warnings(action="ignore", category=FutureWarning))
            if session is None:
                session = _start(sql, master, memory_limit, folder, stack)
            for key, value in _SKEW.items():
                before = session.conf.get(key, None)
                session.conf.set(key, value)
                stack.callback(
                    *(
                        (session.conf.unset, key)
                        if before is None
                        else (session.conf.set, key, before)
                    )
                )
            backend = Spark(session, folder)
            stack.callback(backend.drop_views)
            yield backend
    except (Py4JError, PySparkException) as error:
        raise engine_failed("Spark", getattr(error, "java_exception", error)) from error


def _start(sql: Any, master: str | None, memory_limit: int, folder: Path, stack: ExitStack) -> Any:
    if (
        sql.SparkSession._instantiatedSession is not None
    ):  # started on another thread; not ours to stop
        return sql.SparkSession.builder.getOrCreate()
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=str(Path(home, "bin")) if home else None):
        raise UsageError(
            "The Spark engine needs Java, which was not found.",
            "install Java 17 or 21, or set JAVA_HOME",
        )
    settings = {
        "spark.app.name": "graphaudit",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.local.dir": str(folder),
    }
    if master:
        settings["spark.master"] = master
    if (master or "local").startswith("local") and "PYSPARK_GATEWAY_PORT" not in os.environ:
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")  # listen on no outside address
        (logging := folder / "log4j2.properties").write_text("rootLogger.level = off\n")
        settings["spark.driver.defaultJavaOptions"] = (
            f"-Dlog4j2.configurationFile={logging.as_uri()}"
        )
        settings["spark.driver.memory"] = f"{max(int(0.75 * memory_limit) >> 20, 512)}m"
    session = sql.SparkSession.builder.config(map=settings).getOrCreate()
    stack.callback(session.stop)
    return session
