"""pyproject.toml declares every third-party module that the package imports."""

import ast
import re
import sys
import tomllib

from support.graphs import ROOT

DISTRIBUTIONS = {"bs4": "beautifulsoup4", "sklearn": "scikit-learn", "yaml": "pyyaml"}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def imported():
    for path in (ROOT / "graphaudit").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_what_is_imported_is_declared():
    extras = PROJECT["optional-dependencies"]
    for_users = [line for name in extras.keys() - {"test", "dev"} for line in extras[name]]
    declared = {
        re.match(r"[\w-]+", line)[0].replace("_", "-")
        for line in PROJECT["dependencies"] + for_users
    }
    modules = set(imported()) - sys.stdlib_module_names - {"graphaudit"}
    modules.discard("typing_extensions")  # only type checkers import it
    assert {DISTRIBUTIONS.get(name, name.replace("_", "-")) for name in modules} - declared == set()
