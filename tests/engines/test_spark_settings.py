"""How a session is started and tuned, with a stand-in for Spark."""

import os
from pathlib import Path, PurePosixPath, PureWindowsPath
from unittest.mock import MagicMock

import pyarrow as pa
import pytest
from pyarrow import parquet

from graphaudit.engines.sql import spark
from graphaudit.model.table import Scan

sql = pytest.importorskip("pyspark.sql")
errors = pytest.importorskip("pyspark.errors")
VARIABLES = "MASTER SPARK_LOCAL_IP SPARK_REMOTE SPARK_DRIVER_MEMORY PYSPARK_SUBMIT_ARGS"


@pytest.fixture(autouse=True)
def sessions(monkeypatch, tmp_path):
    for name in (*VARIABLES.split(), "PYSPARK_GATEWAY_PORT", "JAVA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path))
    monkeypatch.setattr("shutil.which", lambda *given, **more: "java")
    stand_in = MagicMock(_instantiatedSession=None)
    stand_in.getActiveSession.return_value = None
    monkeypatch.setattr(sql, "SparkSession", stand_in)
    return stand_in


def start(sessions, master=None):
    """The settings that a new session gets, and the address that it is told to listen on."""
    with spark.connect(master):
        return sessions.builder.config.call_args.kwargs["map"], os.environ.get("SPARK_LOCAL_IP")


@pytest.mark.parametrize(
    ("place", "text"),
    [
        ("spark-defaults.conf", "# spark.master local\nspark.master   yarn\n"),
        ("spark-defaults.conf", "spark.master=yarn\r\n"),
        ("spark-env.sh", "export MASTER='yarn'\n"),
        ("MASTER", "yarn"),
        ("PYSPARK_SUBMIT_ARGS", "--master yarn pyspark-shell"),
        ("PYSPARK_SUBMIT_ARGS", "--master=yarn pyspark-shell"),
        ("PYSPARK_SUBMIT_ARGS", "--conf spark.master=yarn pyspark-shell"),
    ],
)
def test_a_configured_cluster_gets_no_local_settings(sessions, monkeypatch, place, text):
    if place.isupper():
        monkeypatch.setenv(place, text)
    else:
        Path(place).write_text(text)
    settings, address = start(sessions)
    assert address is None
    assert not set(settings) & {"spark.master", "spark.local.dir", "spark.driver.memory"}
    settings, address = start(sessions, "local[1]")
    assert (settings["spark.master"], address) == ("local[1]", "127.0.0.1")


def test_a_local_session_keeps_the_users_settings_and_environment(sessions):
    Path("spark-defaults.conf").write_text("spark.driver.memory 9g\nspark.local.dir /scratch\n")
    settings, address = start(sessions)
    assert not set(settings) & {"spark.driver.memory", "spark.local.dir"}
    assert settings["spark.ui.enabled"] == "false"
    assert address == "127.0.0.1" and "SPARK_LOCAL_IP" not in os.environ


@pytest.mark.parametrize(
    ("script", "is_set"),
    [
        ("SPARK_DRIVER_MEMORY=9g\n", True),
        ('export SPARK_LOG_DIR=/logs SPARK_DRIVER_MEMORY="9g"  # for joins\n', True),
        ("export SPARK_DRIVER_MEMORY=${SPARK_DRIVER_MEMORY:-9g}\n", True),
        ("# export SPARK_DRIVER_MEMORY=9g\nexport OLD_SPARK_DRIVER_MEMORY=9g\n", False),
    ],
)
def test_driver_memory_in_spark_env_is_kept(sessions, script, is_set):
    Path("spark-env.sh").write_text(script)
    assert ("spark.driver.memory" not in start(sessions)[0]) == is_set


def test_a_local_session_keeps_to_the_cpu_quota(sessions, monkeypatch):
    monkeypatch.setattr("graphaudit.kernels.parallel.USABLE", 3)
    assert start(sessions)[0]["spark.master"] == "local[3]"
    monkeypatch.setenv("MASTER", "local[7]")
    assert "spark.master" not in start(sessions)[0]


def test_spark_connect_needs_no_java(sessions, monkeypatch):
    monkeypatch.setenv("SPARK_REMOTE", "sc://localhost")
    monkeypatch.setattr("shutil.which", lambda *given, **more: None)
    assert start(sessions) == ({"spark.remote": "sc://localhost"}, None)


def staged_by_upload(backend):
    parquet.write_table(pa.table({"id": [1]}), path := backend.folder / "x.parquet")
    backend.staged("x", path, {"id": "id"})
    return backend._session.createDataFrame.called


def test_refused_settings_are_not_fatal(sessions):
    session = sessions.getActiveSession.return_value = MagicMock()
    for method in (session.conf.get, session.conf.set, session.conf.unset):
        method.side_effect = errors.AnalysisException("[CONFIG_NOT_AVAILABLE]")
    with spark.connect(None) as backend:
        assert staged_by_upload(backend)


def test_a_connect_server_cannot_see_the_scratch_folder(tmp_path):
    session = MagicMock()
    type(session).__module__ = "pyspark.sql.connect.session"
    session.conf.get.return_value = "local[*]"
    assert staged_by_upload(spark.Spark(session, tmp_path))


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"C:\my data\e.parquet"), "file:///C:/my data/e.parquet"),
        (PurePosixPath("/é 5%20/[e].parquet"), r"file:///é 5%20/\[e\].parquet"),
    ],
)
def test_paths_become_uris(monkeypatch, tmp_path, path, uri):
    monkeypatch.setattr(spark, "Path", lambda text: MagicMock(absolute=lambda: path))
    session = MagicMock()
    session.read.option.return_value = session.read
    spark.Spark(session, tmp_path).scan("x", Scan([str(path)], {}, {}))
    session.read.parquet.assert_called_once_with(uri)
