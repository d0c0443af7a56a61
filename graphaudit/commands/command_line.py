"""The arguments with which another command reads a dataset as this one did."""

import os
import shlex
from collections.abc import Mapping
from typing import Any

from msgspec import Struct, structs

from graphaudit.commands.request import PathLike, SourceLike
from graphaudit.model.card import command_arguments
from graphaudit.model.graph import Origin
from graphaudit.privacy import public_path
from graphaudit.sources.source import Source

_SIDE_ROLES = ("labels", "features", "splits")
# These say how a job runs and not how to read, so a Card does not have them.
_RUN_OPTIONS = ("engine", "memory_limit", "offline")
# As arguments, these do more than in a YAML card: they also overrule each of its relations.
_OVERRULING_OPTIONS = ("relation", "weight_col")


class CommandLine(Struct, frozen=True):
    """The files and options from which the command to rerun and suggested commands are built."""

    files: Mapping[str, str] | None  # by role; None if an input is an object in memory
    options: Mapping[str, Any]
    config_path: str | None = None
    has_baseline: bool = False

    @property
    def source(self) -> str | None:
        """The source and its options, quoted for a shell, or None if an input is an object."""
        return None if self.files is None else command_arguments(self.files, self.options)

    @property
    def config(self) -> str:
        """The --config option after a space, for the commands that take it."""
        return f" --config {shlex.quote(self.config_path)}" if self.config_path else ""

    def public(self) -> "CommandLine":
        """Return the command line without folders or ids, for a shared page."""
        options = dict(self.options)
        if skipped := options.get("skip_id"):
            options["skip_id"] = ["ID"] * len(skipped)
        return structs.replace(
            self,
            files=self.files and {role: _public_name(path) for role, path in self.files.items()},
            options=options,
            config_path=self.config_path and _public_name(self.config_path),
        )


def shortest_command_line(
    given: SourceLike,
    source: Source,
    origin: Origin,
    run_options: Mapping[str, Any],
    config: PathLike | None,
    *,
    has_baseline: bool,
) -> CommandLine:
    """Return a Card's files and options, less those that the source supplies by itself.

    Inference is deterministic, so whatever it found is left for it to find again.
    """
    files = None
    roles = [role for role in _SIDE_ROLES if role in source.inputs]
    if isinstance(given, str | os.PathLike) and all(role in origin.files for role in roles):
        files = {"edges": os.fspath(given)} | {role: origin.files[role] for role in roles}
        files |= dict.fromkeys(source.stdin_roles, "-")
    implied = source.card.options.given() if source.card else {}
    options = {
        key: value
        for key, value in source.options.given().items()
        if value != implied.get(key) or key in _OVERRULING_OPTIONS
    }
    options |= {
        key: run_options.get(key) for key in (*sorted(source.options.cleared), *_RUN_OPTIONS)
    }
    return CommandLine(files, options, os.fspath(config) if config else None, has_baseline)


def _public_name(path: str) -> str:
    """Return a path without its folders. Without ./, a folder named cora would be the benchmark."""
    return path if public_path(path) == path else f"./{public_path(path)}"
