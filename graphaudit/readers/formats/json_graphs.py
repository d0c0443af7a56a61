"""JSON files.

Graphs in JSON: the node-link form of d3, networkx and GraphSAGE, and Cytoscape's elements.
"""

import json
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np

from graphaudit.errors import AmbiguousError, InputError, quoted
from graphaudit.kernels.arrays import column_of
from graphaudit.readers.contents import Network
from graphaudit.readers.files import File, reading
from graphaudit.readers.formats.lines import whole_text
from graphaudit.readers.formats.networks import Link, from_records

Record = dict[str, Any]
_NAMINGS = ("id", "key", "name", "label")
_POSITION = "position"
_CHOICE = "links_by"  # a key that the user may add to settle what the links mean
_CYTOSCAPE_OWN = ("id", "source", "target", "SUID", "selected", "shared_name", "shared name")


def as_network(name: str, content: Any) -> Network | None:
    if not isinstance(content, dict):
        return None
    if "elements" in content:
        return _cytoscape(name, content["elements"], content.get("directed", True))
    if "nodes" not in content:
        return None
    first = content["nodes"][:1]
    if any(isinstance(node, dict) and "data" in node and "id" not in node for node in first):
        return _cytoscape(name, content, True)
    return _node_link(name, content)


def _without(record: Record, keys: tuple[str, ...]) -> Record:
    return {key: value for key, value in record.items() if key not in keys}


def _cytoscape(name: str, elements: Any, directed: bool) -> Network:
    if isinstance(elements, dict):
        nodes, edges = ([one["data"] for one in elements.get(k, ())] for k in ("nodes", "edges"))
    else:
        records = [element["data"] for element in elements]
        nodes = [data for data in records if not {"source", "target"} <= data.keys()]
        edges = [data for data in records if {"source", "target"} <= data.keys()]
    # networkx repeats each id under "value".
    repeats = all(str(data.get("value")) == str(data["id"]) for data in nodes)
    own = (*_CYTOSCAPE_OWN, "value") if repeats else _CYTOSCAPE_OWN
    return from_records(
        name,
        [(str(data["id"]), _without(data, own)) for data in nodes],
        [Link(str(data["source"]), str(data["target"]), data, directed) for data in edges],
    )


def _flat(record: Record) -> Record:
    """graphology and sigma.js keep the attributes one level down."""
    inner = record.get("attributes")
    return inner | _without(record, ("attributes",)) if isinstance(inner, dict) else record


def _edges(content: Record, nodes: list[Record]) -> list[Record]:
    if "adjacency" in content:  # networkx lists an undirected edge at both of its ends
        number = {str(node["id"]): at for at, node in enumerate(nodes)}
        return [
            _without(other, ("id",)) | {"source": nodes[at]["id"], "target": other["id"]}
            for at, others in enumerate(content["adjacency"])
            for other in others
            if content.get("directed") or number[str(other["id"])] >= at
        ]
    if (edges := content.get("links", content.get("edges"))) is None:
        raise ValueError('it has "nodes", but neither "links" nor "edges"')
    titles = ("source", "target", "weight")
    return [_flat(e) if isinstance(e, dict) else dict(zip(titles, e, strict=False)) for e in edges]


def _node_link(name: str, content: Record) -> Network:
    nodes = [node if isinstance(node, dict) else {"id": node} for node in content["nodes"]]
    nodes = list(map(_flat, nodes))
    edges = _edges(content, nodes)
    pair = ("from", "to") if edges and "source" not in edges[0] else ("source", "target")
    ends = [edge[key] for edge in edges for key in pair]
    namings = {
        key: [node[key] for node in nodes]
        for key in _NAMINGS
        if all(key in node for node in nodes)
        and len({str(node[key]) for node in nodes}) == len(nodes)
    }
    if "id" not in namings and any("id" in node for node in nodes):
        raise ValueError("its nodes do not each have an id of their own")
    if nodes and all(node.keys() >= {"val", "test"} and "train" not in node for node in nodes):
        nodes = [node | {"train": not (node["val"] or node["test"])} for node in nodes]  # GraphSAGE
    positions, undeclared = _positions(name, content, namings, ends)
    directed = bool(content.get("directed", False))
    records = [_without(node, ("id", "key", "index")) for node in nodes] + [{} for _ in undeclared]
    links = [
        Link(source, target, _without(edge, pair), directed)
        for source, target, edge in zip(positions[::2], positions[1::2], edges, strict=True)
    ]
    network = from_records(name, list(enumerate(records)), links)
    ids = namings.get("id", namings.get("key"))
    by_position = ids is None
    if by_position and any(isinstance(end, str) for end in ends):
        ids = namings.get("name", namings.get("label"))
    if ids is not None and network.renamed is not None:
        network = replace(network.renamed(column_of(ids + undeclared)), aliases=network.aliases)
    return replace(network, by_position=by_position)


def _positions(
    name: str, content: Record, namings: dict[str, list[Any]], ends: list[Any]
) -> tuple[list[int], list[Any]]:
    """The node at each end, and the ids of any that only the links mention."""
    if ends and all(isinstance(end, dict) for end in ends):  # d3 has put in the nodes themselves
        key = next(iter(namings), "index")
        ends, namings = [end[key] for end in ends], {k: v for k, v in namings.items() if k == key}
        content = content | {_CHOICE: key if namings else _POSITION}
    texts, readings = list(map(str, ends)), {}
    for key, values in namings.items():
        number = {str(value): at for at, value in enumerate(values)}
        if number.keys() >= set(texts):
            readings[key] = [number[text] for text in texts]
    if all(type(end) is int and 0 <= end < len(content["nodes"]) for end in ends):
        readings[_POSITION] = ends
    if readings:
        return _chosen(name, content, readings), []
    number = {str(value): at for at, value in enumerate(namings.get("id", ()))}
    unknown = {text: end for text, end in zip(texts, ends, strict=True) if text not in number}
    if len(unknown) * 2 > len(set(texts)):
        raise InputError(
            f"The links of {name}, such as {quoted(next(iter(unknown)))}, fit neither the ids, the "
            "names nor the positions of its nodes.",
            'give each node the "id" that its links use',
        )
    number |= {text: at for at, text in enumerate(unknown, len(number))}
    return [number[text] for text in texts], list(unknown.values())


def _chosen(name: str, content: Record, readings: dict[str, list[int]]) -> list[int]:
    if content.get(_CHOICE) in readings:
        return readings[content[_CHOICE]]
    key, first = next(iter(readings.items()))
    # Only writers that say "links" use positions.
    if "links" not in content or readings.get(_POSITION, first) == first:
        return first
    if "multigraph" in content:
        rivals = (first, readings[_POSITION])
        ordered = [ends for ends in rivals if _is_networkx_order(ends, content.get("directed"))]
        # Links by id that someone has sorted are in the order of positions too.
        is_graphsage = content["nodes"][0].keys() >= {"val", "test"}
        if len(ordered) == 1 and (ordered[0] is first or is_graphsage):
            return ordered[0]
    raise AmbiguousError(
        f"The links of {name} fit both the {key}s and the positions of its nodes, which give "
        "different graphs.",
        f'add "{_CHOICE}": "{key}" (networkx 2 and later) or "{_CHOICE}": "{_POSITION}" '
        '(networkx 1, GraphSAGE, d3 3) beside "nodes"',
    )


def _is_networkx_order(ends: list[int], directed: object) -> bool:
    """It goes through the nodes in order, and writes an undirected edge at the earlier end."""
    sources, targets = ends[::2], ends[1::2]
    if not directed and any(a > b for a, b in zip(sources, targets, strict=True)):
        return False
    return all(a <= b for a, b in pairwise(sources))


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
        if (network := as_network(name, content)) is not None:
            return network
        if isinstance(content, dict) and "links" in content:
            links = content.pop("links")
            source = np.repeat(np.arange(len(links)), list(map(len, links)))
            content["edge_index"] = np.stack([source, np.fromiter(chain(*links), np.int64)])
    return content
