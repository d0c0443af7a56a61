"""JSON files."""

import json
from itertools import chain
from typing import Any

import numpy as np

from graphaudit.readers.files import File, reading
from graphaudit.readers.formats import node_link
from graphaudit.readers.formats.lines import whole_text


def load_json(file: File) -> Any:
    with reading(file.name, "JSON"):
        return json.loads(whole_text(file), object_pairs_hook=_one_value_a_key)


def _one_value_a_key(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] != value:
                raise ValueError(f"the key {key!r} has two values")
    return found


def load_cyjs(file: File) -> Any:
    return as_graph(file.name, load_json(file))


def as_graph(name: str, content: Any) -> Any:
    """Node-link or Cytoscape JSON, or Wiki-CS's, where links[i] lists the neighbours of node i."""
    with reading(name, "a graph"):
        if (network := node_link.as_network(name, content)) is not None:
            return network
        if isinstance(content, dict) and "links" in content:
            links = content.pop("links")
            source = np.repeat(np.arange(len(links)), list(map(len, links)))
            content["edge_index"] = np.stack([source, np.fromiter(chain(*links), np.int64)])
    return content
