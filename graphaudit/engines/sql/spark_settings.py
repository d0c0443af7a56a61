"""The settings of a Spark session that graphaudit starts. The user's own always stand."""

import os
import re
import shlex
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path, PurePath
from urllib.parse import unquote

from graphaudit.kernels import cpus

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
    """An absolute path as file:///data/x or file:///C:/data/x. Hadoop does not decode %20."""
    return unquote(path.as_uri())


def _text(path: Path) -> str:
    return path.read_text(errors="replace") if path.is_file() else ""


def _submit_arguments() -> list[tuple[str, str]]:
    """Each word of PYSPARK_SUBMIT_ARGS with the next, where --flag=value counts as two."""
    words: list[str] = []
    for word in shlex.split(os.environ.get("PYSPARK_SUBMIT_ARGS", "")):
        words += word.split("=", 1) if word.startswith("--") else [word]
    return list(pairwise(words))


def configured(package: Path) -> dict[str, str]:
    """What spark-submit will find, weakest first. `package` is pyspark's folder.

    Spark cannot be asked, because the answer decides how its JVM is started.
    """
    home = Path(os.environ.get("SPARK_HOME") or package)
    folder, arguments = Path(os.environ.get("SPARK_CONF_DIR") or home / "conf"), _submit_arguments()
    found = {key: os.environ[name] for name, key in _VARIABLES.items() if os.environ.get(name)}
    script = _SHELL_COMMENT.sub("", _text(folder / "spark-env.sh"))
    found |= {_VARIABLES[name]: value for name, value in _SHELL_ASSIGNMENT.findall(script)}
    properties = dict(arguments).get("--properties-file", folder / "spark-defaults.conf")
    found.update(_PROPERTY.findall(_text(Path(properties))))
    for flag, value in arguments:
        if flag in ("--conf", "-c"):
            found.update(_PROPERTY.findall(value))
    return found | {_FLAGS[flag]: value for flag, value in arguments if flag in _FLAGS}


def defaults(
    folder: Path, memory_limit: int, users: Mapping[str, str], *, local: bool
) -> dict[str, str]:
    """Settings for what the user has left open. `folder` is scratch space on the driver."""
    settings = {
        "spark.app.name": "graphaudit",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": hadoop_uri(folder / "warehouse"),
    }
    if local:
        (logging := folder / "log4j2.properties").write_text("rootLogger.level = off\n")
        settings |= {
            "spark.master": f"local[{cpus.USABLE}]",
            "spark.ui.enabled": "false",
            "spark.local.dir": str(folder),
            "spark.driver.defaultJavaOptions": f"-Dlog4j2.configurationFile={logging.as_uri()}",
            "spark.driver.memory": f"{max(int(0.75 * memory_limit) >> 20, 512)}m",
        }
    return {key: value for key, value in settings.items() if key not in users}
