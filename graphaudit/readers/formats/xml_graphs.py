"""GraphML and GEXF. networkx refuses mixed directions, and passes over defaults and subgraphs."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NoReturn

from graphaudit.errors import InputError, quoted
from graphaudit.model import booleans
from graphaudit.readers.contents import Network
from graphaudit.readers.files import File, reading
from graphaudit.readers.formats.networks import Link, from_records

Element = Any


def _root(file: File) -> Element:
    """The document without its namespaces, which differ between versions and writers."""
    from xml.etree import ElementTree

    with file.open() as stream:
        root = ElementTree.parse(stream).getroot()
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if (count := len(root.findall("graph"))) != 1:
        raise InputError(f"{file.name} holds {count} graphs.", "save one graph in each file")
    return root


def _typed(text: str | None, kind: str | None) -> Any:
    if text is None or not (text := text.strip()):
        return None
    if kind in ("int", "integer", "long", "short", "byte"):
        return int(text)
    if kind in ("float", "double"):
        return float(text)
    return booleans.XML[text.lower()] if kind == "boolean" else text


class _Keys:
    """The attributes declared for nodes or for edges."""

    def __init__(self, declared: list[Element], title: str, kind: str) -> None:
        self.titles = {key.get("id"): key.get(title, key.get("id")) for key in declared}
        self.kinds = {key.get("id"): key.get(kind) for key in declared}
        self.defaults = {
            key.get("id"): key.findtext("default")
            for key in declared
            if key.find("default") is not None
        }

    def record(self, values: Mapping[str, str | None]) -> dict[str, Any]:
        return {
            self.titles.get(key, key): _typed(text, self.kinds.get(key))
            for key, text in {**self.defaults, **values}.items()
        }


def load_graphml(file: File) -> Network:
    """The nodes and edges of nested graphs belong to the whole."""
    with reading(file.name, "GraphML"):
        root = _root(file)
        if root.find(".//hyperedge") is not None:
            raise InputError(f"{file.name} has hyperedges.", "export edges with two ends each")
        keys = {
            tag: _Keys(
                [key for key in root.findall("key") if key.get("for", "all") in (tag, "all")],
                "attr.name",
                "attr.type",
            )
            for tag in ("node", "edge")
        }

        def record(item: Element) -> dict[str, Any]:
            plain = {data.get("key"): data.text for data in item.findall("data") if not len(data)}
            drawn = item.findtext("data//NodeLabel")  # yEd
            return ({"label": drawn} if drawn else {}) | keys[item.tag].record(plain)

        nodes, links = [], []
        for graph in root.iter("graph"):
            default = str(graph.get("edgedefault") == "directed")
            nodes += [(node.get("id"), record(node)) for node in graph.findall("node")]
            for edge in graph.findall("edge"):
                directed = _typed(edge.get("directed", default), "boolean")
                links.append(Link(edge.get("source"), edge.get("target"), record(edge), directed))
        return from_records(file.name, nodes, links)


def load_gexf(file: File) -> Network:
    with reading(file.name, "GEXF"):
        graph = _root(file).find("graph")
        keys = {
            tag: _Keys(graph.findall(f"attributes[@class='{tag}']/attribute"), "title", "type")
            for tag in ("node", "edge")
        }
        changing = set()

        def record(item: Element) -> dict[str, Any]:
            values: dict[str, str] = {}
            for cell in item.findall("attvalues/attvalue"):
                key, text = cell.get("for", cell.get("id")), cell.get("value")
                if values.setdefault(key, text) != text and item.tag == "node":
                    changing.add(keys["node"].titles.get(key, key))
            own = {"label": item.get("label"), "weight": _typed(item.get("weight"), "double")}
            found = {title: value for title, value in own.items() if value is not None}
            return found | keys[item.tag].record(values)

        default = graph.get("defaultedgetype")
        nodes = [(node.get("id"), record(node)) for node in graph.iter("node")]
        links = [
            Link(e.get("source"), e.get("target"), record(e), e.get("type", default) == "directed")
            for e in graph.iter("edge")
        ]
        refusals = {title: partial(_refuse_changing, file.name, title) for title in changing}
        return from_records(file.name, nodes, links, refusals)


def _refuse_changing(name: str, title: str) -> NoReturn:
    raise InputError(
        f"In {name}, the attribute {quoted(title)} changes over time.",
        "export the graph at one moment, or name another attribute with --label-col",
    )
