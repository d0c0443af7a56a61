"""Read JSON files, and graphs in node-link (d3, networkx, graphology) or Cytoscape form."""

import json
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np

from graphaudit.errors import AmbiguousError, InputError, quoted
from graphaudit.kernels.arrays import to_column
from graphaudit.readers.contents import Network
from graphaudit.readers.files import File, reading
from graphaudit.readers.formats.lines import read_whole_text
from graphaudit.readers.formats.networks import Link, from_records

Record = dict[str, Any]
_ID_KEYS = ("id", "key", "name", "label")
_POSITION = "position"
_LINKS_BY = "links_by"  # a key that the user may add to say how the links refer to nodes
_CYTOSCAPE_RESERVED = ("id", "source", "target", "SUID", "selected", "shared_name", "shared name")


def _parse_network(name: str, content: Any) -> Network | None:
    if isinstance(content, list) and content and all(map(_is_cytoscape_element, content)):
        return _parse_cytoscape(name, content, True)
    if not isinstance(content, dict):
        return None
    if "elements" in content:
        return _parse_cytoscape(name, content["elements"], content.get("directed", True))
    if "nodes" not in content:
        return None
    first = content["nodes"][:1]
    if any(isinstance(node, dict) and "data" in node and "id" not in node for node in first):
        return _parse_cytoscape(name, content, True)
    return _parse_node_link(name, content)


def _is_cytoscape_element(element: Any) -> bool:
    data = element.get("data") if isinstance(element, dict) else None
    return isinstance(data, dict) and "source" not in element and bool({"id", "source"} & set(data))


def _is_cytoscape_edge(element: Record) -> bool:
    if "group" in element:
        return bool(element["group"] == "edges")
    return bool({"source", "target"} <= element["data"].keys())


def _without(record: Record, keys: tuple[str, ...]) -> Record:
    return {key: value for key, value in record.items() if key not in keys}


def _parse_cytoscape(name: str, elements: Any, directed: bool) -> Network:
    if isinstance(elements, dict):
        nodes = [element["data"] for element in elements.get("nodes", ())]
        edges = [element["data"] for element in elements.get("edges", ())]
    else:
        nodes = [element["data"] for element in elements if not _is_cytoscape_edge(element)]
        edges = [element["data"] for element in elements if _is_cytoscape_edge(element)]
    # networkx repeats each id under "value".
    value_is_id = all(str(data.get("value")) == str(data["id"]) for data in nodes)
    reserved = (*_CYTOSCAPE_RESERVED, "value") if value_is_id else _CYTOSCAPE_RESERVED
    return from_records(
        name,
        [(str(data["id"]), _without(data, reserved)) for data in nodes],
        [Link(str(data["source"]), str(data["target"]), data, directed) for data in edges],
    )


def _flatten(record: Record) -> Record:
    """Lift the attributes that graphology and sigma.js nest under the key "attributes"."""
    inner = record.get("attributes")
    return inner | _without(record, ("attributes",)) if isinstance(inner, dict) else record


def _edge_records(content: Record, nodes: list[Record]) -> list[Record]:
    if "adjacency" in content:  # networkx lists an undirected edge at both endpoints
        positions = {str(node["id"]): index for index, node in enumerate(nodes)}
        return [
            _without(neighbour, ("id",)) | {"source": nodes[index]["id"], "target": neighbour["id"]}
            for index, neighbours in enumerate(content["adjacency"])
            for neighbour in neighbours
            if content.get("directed") or positions[str(neighbour["id"])] >= index
        ]
    if (edges := content.get("links", content.get("edges"))) is None:
        raise ValueError('it has "nodes", but neither "links" nor "edges"')
    fields = ("source", "target", "weight")
    return [
        _flatten(edge) if isinstance(edge, dict) else dict(zip(fields, edge, strict=False))
        for edge in edges
    ]


def _with_graphsage_train_flag(node: Record) -> Record:
    """GraphSAGE trains on the nodes whose val and test are false, and skips those without them."""
    if not node.keys() >= {"val", "test"}:
        return node
    return node | {"train": not (node["val"] or node["test"])}


def _parse_node_link(name: str, content: Record) -> Network:
    nodes = [node if isinstance(node, dict) else {"id": node} for node in content["nodes"]]
    nodes = list(map(_flatten, nodes))
    edges = _edge_records(content, nodes)
    endpoint_keys = ("from", "to") if edges and "source" not in edges[0] else ("source", "target")
    endpoints = [edge[key] for edge in edges for key in endpoint_keys]
    id_columns = {
        key: [node[key] for node in nodes]
        for key in _ID_KEYS
        if all(key in node for node in nodes)
        and len({str(node[key]) for node in nodes}) == len(nodes)
    }
    if "id" not in id_columns and any("id" in node for node in nodes):
        raise ValueError("its nodes do not each have an id of their own")
    if not any("train" in node for node in nodes):
        nodes = list(map(_with_graphsage_train_flag, nodes))
    positions, undeclared = _resolve_endpoints(name, content, id_columns, endpoints)
    directed = bool(content.get("directed", _has_graphology_arcs(content)))
    records = [_without(node, ("id", "key", "index")) for node in nodes] + [{} for _ in undeclared]
    links = [
        Link(source, target, _without(edge, endpoint_keys), directed and not edge.get("undirected"))
        for source, target, edge in zip(positions[::2], positions[1::2], edges, strict=True)
    ]
    network = from_records(name, list(enumerate(records)), links)
    ids = id_columns.get("id", id_columns.get("key"))
    by_position = ids is None
    if by_position and any(isinstance(node_id, str) for node_id in endpoints):
        ids = id_columns.get("name", id_columns.get("label"))
    if ids is not None and network.renamed is not None:
        network = replace(network.renamed(to_column(ids + undeclared)), aliases=network.aliases)
    return replace(network, by_position=by_position)


def _has_graphology_arcs(content: Record) -> bool:
    """Return whether this is a graphology graph whose edges are directed unless they say otherwise.

    Its nodes have a key, and its type is "mixed" unless its options state another.
    """
    options = content.get("options")
    graph_type = options.get("type") if isinstance(options, dict) else None
    has_keys = all(
        isinstance(node, dict) and "key" in node and node.keys() <= {"key", "attributes"}
        for node in content["nodes"]
    )
    return graph_type in ("directed", "mixed") or (graph_type is None and has_keys)


def _resolve_endpoints(
    name: str, content: Record, id_columns: dict[str, list[Any]], endpoints: list[Any]
) -> tuple[list[int], list[Any]]:
    """Return the node position of each endpoint, and the ids that only the links mention."""
    if endpoints and all(isinstance(node, dict) for node in endpoints):  # as d3 leaves them
        key = next(iter(id_columns), "index")
        endpoints = [node[key] for node in endpoints]
        id_columns = {key: id_columns[key]} if id_columns else {}
        content = content | {_LINKS_BY: key if id_columns else _POSITION}
    texts, choices = list(map(str, endpoints)), {}
    for key, values in id_columns.items():
        positions = {str(value): index for index, value in enumerate(values)}
        if positions.keys() >= set(texts):
            choices[key] = [positions[text] for text in texts]
    if all(type(node) is int and 0 <= node < len(content["nodes"]) for node in endpoints):
        choices[_POSITION] = endpoints
    if choices:
        return _choose_interpretation(name, content, choices), []
    positions = {str(value): index for index, value in enumerate(id_columns.get("id", ()))}
    pairs = zip(texts, endpoints, strict=True)
    unknown = {text: node_id for text, node_id in pairs if text not in positions}
    if len(unknown) * 2 > len(set(texts)):
        raise InputError(
            f"The links of {name}, such as {quoted(next(iter(unknown)))}, match neither the ids, "
            "the names nor the positions of its nodes.",
            'give each node the "id" that its links use',
        )
    positions |= {text: index for index, text in enumerate(unknown, len(positions))}
    return [positions[text] for text in texts], list(unknown.values())


def _choose_interpretation(name: str, content: Record, choices: dict[str, list[int]]) -> list[int]:
    """Decide whether the links refer to nodes by id or by position, or raise if unclear."""
    if content.get(_LINKS_BY) in choices:
        return choices[content[_LINKS_BY]]
    key, first = next(iter(choices.items()))
    # Only writers that say "links" use positions.
    if "links" not in content or choices.get(_POSITION, first) == first:
        return first
    if "multigraph" in content:
        candidates, directed = (first, choices[_POSITION]), content.get("directed")
        ordered = [choice for choice in candidates if _is_networkx_order(choice, directed)]
        # Links by id that someone has sorted are in the order of positions too.
        is_graphsage = content["nodes"][0].keys() >= {"val", "test"}
        if len(ordered) == 1 and (ordered[0] is first or is_graphsage):
            return ordered[0]
    raise AmbiguousError(
        f"The links of {name} match both the {key}s and the positions of its nodes, which give "
        "different graphs.",
        f'add "{_LINKS_BY}": "{key}" (networkx 2 and later) or "{_LINKS_BY}": "{_POSITION}" '
        '(networkx 1, GraphSAGE, d3 3) beside "nodes"',
    )


def _is_networkx_order(endpoints: list[int], directed: object) -> bool:
    """Return whether edges are sorted by source, with source <= target if undirected."""
    sources, targets = endpoints[::2], endpoints[1::2]
    if not directed and any(a > b for a, b in zip(sources, targets, strict=True)):
        return False
    return all(a <= b for a, b in pairwise(sources))


def load_json(file: File) -> Any:
    with reading(file.name, "JSON"):
        return json.loads(read_whole_text(file), object_pairs_hook=_reject_conflicting_keys)


def _reject_conflicting_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        for key, value in pairs:
            if record[key] != value:
                raise ValueError(f"the key {key!r} has two values")
    return record


def load_cyjs(file: File) -> Any:
    return as_graph(file.name, load_json(file))


def as_graph(name: str, content: Any) -> Any:
    """Convert parsed JSON to a Network, or Wiki-CS's neighbour lists to an edge_index."""
    with reading(name, "a graph"):
        if (network := _parse_network(name, content)) is not None:
            return network
        if isinstance(content, dict) and "links" in content:
            links = content.pop("links")
            source = np.repeat(np.arange(len(links)), list(map(len, links)))
            content["edge_index"] = np.stack([source, np.fromiter(chain(*links), np.int64)])
    return content
