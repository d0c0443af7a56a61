"""Read GraphML and GEXF. networkx rejects mixed directions, and skips defaults and subgraphs."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NoReturn

from graphaudit.errors import InputError, quoted
from graphaudit.model import booleans
from graphaudit.readers.contents import Network
from graphaudit.readers.files import File, reading
from graphaudit.readers.formats.networks import Link, from_records

Element = Any


def _parse_root(file: File) -> Element:
    """Parse the document and strip its namespaces, which differ between versions and writers."""
    from xml.etree import ElementTree

    with file.open() as stream:
        root = ElementTree.parse(stream).getroot()
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if (count := len(root.findall("graph"))) != 1:
        raise InputError(f"{file.name} holds {count} graphs.", "save one graph in each file")
    return root


def _parse_value(text: str | None, value_type: str | None) -> Any:
    if text is None or not (text := text.strip()):
        return None
    if value_type in ("int", "integer", "long", "short", "byte"):
        return int(text)
    if value_type in ("float", "double"):
        return float(text)
    return booleans.WORDS[text.lower()] if value_type == "boolean" else text


class _AttributeSchema:
    """The names, types and defaults of the attributes declared for nodes or for edges."""

    def __init__(self, declared: list[Element], name_field: str, type_field: str) -> None:
        self.names = {key.get("id"): key.get(name_field, key.get("id")) for key in declared}
        self.types = {key.get("id"): key.get(type_field) for key in declared}
        self.defaults = {
            key.get("id"): key.findtext("default")
            for key in declared
            if key.find("default") is not None
        }

    def record(self, values: Mapping[str, str | None]) -> dict[str, Any]:
        return {
            self.names.get(key, key): _parse_value(text, self.types.get(key))
            for key, text in {**self.defaults, **values}.items()
        }


def _link(edge: Element, attributes: Mapping[str, Any], directed: bool) -> Link:
    return Link(edge.get("source"), edge.get("target"), attributes, directed)


def load_graphml(file: File) -> Network:
    """Read a GraphML file. Nested graphs are flattened into one."""
    with reading(file.name, "GraphML"):
        root = _parse_root(file)
        if root.find(".//hyperedge") is not None:
            raise InputError(f"{file.name} has hyperedges.", "export edges with two endpoints each")
        schemas = {
            tag: _AttributeSchema(
                [key for key in root.findall("key") if key.get("for", "all") in (tag, "all")],
                "attr.name",
                "attr.type",
            )
            for tag in ("node", "edge")
        }

        def record(item: Element) -> dict[str, Any]:
            values = {data.get("key"): data.text for data in item.findall("data") if not len(data)}
            yed_label = item.findtext("data//NodeLabel")
            return ({"label": yed_label} if yed_label else {}) | schemas[item.tag].record(values)

        nodes, links = [], []
        for graph in root.iter("graph"):
            default = str(graph.get("edgedefault") == "directed")
            nodes += [(node.get("id"), record(node)) for node in graph.findall("node")]
            for edge in graph.findall("edge"):
                directed = _parse_value(edge.get("directed", default), "boolean")
                links.append(_link(edge, record(edge), directed))
        return from_records(file.name, nodes, links)


def load_gexf(file: File) -> Network:
    with reading(file.name, "GEXF"):
        graph = _parse_root(file).find("graph")
        schemas = {
            tag: _AttributeSchema(
                graph.findall(f"attributes[@class='{tag}']/attribute"), "title", "type"
            )
            for tag in ("node", "edge")
        }
        dynamic = set()

        def record(item: Element) -> dict[str, Any]:
            values: dict[str, str] = {}
            for cell in item.findall("attvalues/attvalue"):
                key, text = cell.get("for", cell.get("id")), cell.get("value")
                if values.setdefault(key, text) != text and item.tag == "node":
                    dynamic.add(schemas["node"].names.get(key, key))
            weight = _parse_value(item.get("weight"), "double")
            built_in = {"label": item.get("label"), "weight": weight}
            present = {name: value for name, value in built_in.items() if value is not None}
            return present | schemas[item.tag].record(values)

        default = graph.get("defaultedgetype")
        nodes = [(node.get("id"), record(node)) for node in graph.iter("node")]
        links = [
            _link(edge, record(edge), edge.get("type", default) == "directed")
            for edge in graph.iter("edge")
        ]
        overrides = {name: partial(_reject_dynamic, file.name, name) for name in dynamic}
        return from_records(file.name, nodes, links, overrides)


def _reject_dynamic(name: str, attribute: str) -> NoReturn:
    raise InputError(
        f"In {name}, the attribute {quoted(attribute)} changes over time.",
        "export the graph at one moment, or name another attribute with --label-col",
    )
