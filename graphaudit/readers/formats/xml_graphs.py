"""Read GraphML and GEXF. networkx rejects mixed directions, and skips defaults and subgraphs."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn

from graphaudit.errors import InputError, quoted
from graphaudit.model import booleans, names
from graphaudit.readers.contents import TIMELINE, TIMELINE_COLUMNS, Network
from graphaudit.readers.files import File, reading
from graphaudit.readers.formats.networks import Attributes, Link, from_records

Element = Any
Span = dict[str, str]  # when something holds in GEXF: a timestamp, or a start and an end

_TIME = re.compile(r"[^\s<>\[\](),;]+")  # in a list such as <[2019, 2020]; [2022, 2023]>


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
    if value_type in ("int", "integer", "long", "short", "byte", "biginteger"):
        return int(text)
    if value_type in ("float", "double", "bigdecimal"):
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
    """Read a GEXF file. An attribute that changes over time is an error only if it is used."""
    with reading(file.name, "GEXF"):
        graph = _parse_root(file).find("graph")
        schemas = {
            tag: _AttributeSchema(
                graph.findall(f"attributes[@class='{tag}']/attribute"), "title", "type"
            )
            for tag in ("node", "edge")
        }
        dynamic: dict[str, set[str]] = {tag: set() for tag in schemas}

        def record(item: Element, span: Span | None = None) -> dict[str, Any]:
            """Return the attributes as they are when `span` begins, or else the first values."""
            schema, values = schemas[item.tag], {}
            for key, cells in _attribute_cells(item).items():
                if not _changes(cells):
                    values[key] = cells[0].get("value")
                    continue
                dynamic[item.tag].add(schema.names.get(key, key))
                if span is not None and (cell := _cell_at(cells, span)) is not None:
                    values[key] = cell.get("value")
            built_in = {
                "label": item.get("label"),
                "weight": _parse_value(item.get("weight"), "double"),
                "kind": item.get("kind") if item.tag == "edge" else None,
                **(min(_spans(item), key=_beginning) if span is None else span),
            }
            present = {name: value for name, value in built_in.items() if value is not None}
            return present | schema.record(values)

        def link(edge: Element, span: Span | None = None) -> Link:
            edge_type = edge.get("type", graph.get("defaultedgetype"))
            return _link(edge, record(edge, span), edge_type == "directed")

        def rejected(tag: str) -> Attributes:
            return {name: partial(_reject_dynamic, file.name, name, tag) for name in dynamic[tag]}

        def timeline() -> Network:
            links = [link(edge, span) for edge in graph.iter("edge") for span in _timeline(edge)]
            return from_records(file.name, nodes, links, rejected("node"))

        nodes = [(node.get("id"), record(node)) for node in graph.iter("node")]
        links = list(map(link, graph.iter("edge")))
        network = from_records(file.name, nodes, links, rejected("node"), rejected("edge"))
        return replace(network, views={TIMELINE: timeline})


def _attribute_cells(item: Element) -> dict[str, list[Element]]:
    cells: dict[str, list[Element]] = {}
    for cell in item.findall("attvalues/attvalue"):
        cells.setdefault(cell.get("for", cell.get("id")), []).append(cell)
    return cells


def _changes(cells: list[Element]) -> bool:
    return len({cell.get("value") for cell in cells}) > 1


def _own_span(element: Element) -> Span:
    """Return an element's times. GEXF 1.2 also has startopen and endopen."""
    times = {key: element.get(key, element.get(f"{key}open")) for key in TIMELINE_COLUMNS}
    return {key: time for key, time in times.items() if time}


def _spans(item: Element) -> list[Span]:
    """Return the spans in which a node or an edge exists. An empty one means always."""
    spans = list(map(_own_span, [*item.findall("spells/spell"), *item.findall("slices/slice")]))
    spans += [{"timestamp": time} for time in _TIME.findall(item.get("timestamps", ""))]
    bounds = _TIME.findall(item.get("intervals", ""))
    spans += [
        {"start": start, "end": end} for start, end in zip(bounds[::2], bounds[1::2], strict=True)
    ]
    return spans or [_own_span(item)]


def _in_order(time: str) -> tuple[float, str]:
    """Return a key that sorts times, which are all numbers or all ISO dates."""
    return (float(time), "") if names.is_number(time) else (0, time)


def _beginning(span: Span) -> tuple[float, str]:
    time = span.get("start", span.get("timestamp"))
    return _in_order(time) if time else (-math.inf, "")


def _contains(span: Span, moment: tuple[float, str]) -> bool:
    end = span.get("end", span.get("timestamp"))
    return _beginning(span) <= moment and (end is None or moment <= _in_order(end))


def _cell_at(cells: list[Element], span: Span) -> Element | None:
    """Return the value that holds when a span begins. Of two that meet there, the later holds."""
    current = [cell for cell in cells if _contains(_own_span(cell), _beginning(span))]
    return max(current, key=lambda cell: _beginning(_own_span(cell)), default=None)


def _timeline(edge: Element) -> list[Span]:
    """Return a span for each time at which an edge appears, or gets a value while it exists."""
    spans = _spans(edge)
    value_spans = [
        span
        for span in map(_own_span, edge.findall("attvalues/attvalue"))
        if span and any(_contains(own, _beginning(span)) for own in spans)
    ]
    by_beginning = {_beginning(span): span for span in [*value_spans, *spans] if span}
    return list(by_beginning.values()) or spans


def _reject_dynamic(name: str, attribute: str, tag: str) -> NoReturn:
    hints = {
        "node": "export the graph at one moment, or name another attribute with --label-col",
        "edge": "give --time-col start or --time-col timestamp, whichever the file has, and choose "
        "the values with --since and --until",
    }
    raise InputError(f"In {name}, the attribute {quoted(attribute)} changes over time.", hints[tag])
