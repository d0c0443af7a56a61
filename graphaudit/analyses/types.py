"""What the public functions accept."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypeAlias

from graphaudit.model.graph import Graph


class InMemory(Protocol):
    """An array, tensor, list, dict, table, sparse matrix or another library's graph."""

    def __getitem__(self, key: Any, /) -> Any: ...


PathLike: TypeAlias = str | os.PathLike[str]
SourceLike: TypeAlias = PathLike | Graph | InMemory
LabelsLike: TypeAlias = PathLike | InMemory
Sources: TypeAlias = PathLike | Graph | Iterable[SourceLike] | Mapping[str, SourceLike]
