"""A dataset's citation, and adding to a user's BibTeX file."""

import re
from collections.abc import Iterable
from pathlib import Path

from graphaudit import storage
from graphaudit.errors import UsageError
from graphaudit.model.graph import Origin
from graphaudit.render.document import Grid, Label
from graphaudit.sources import registry

# The paper that defines each measure, as a key of the citations in datasets.yaml.
_SOURCES = {
    "h_edge": "zhu2020",
    "h_node": "pei2020",
    "h_class": "lim2021",
    **dict.fromkeys(
        ("h_bal", "h_bal_adj", "h_adj", "li_edge", "li_node", "li_node_mi"), "platonov2022"
    ),
    "modularity": "newman2004",
    "h_unb": "mironov2024",
    "h_jaccard": "zhao2023",
    "h_agg": "luan2022",
    **dict.fromkeys(("ccns_same", "ccns_different"), "ma2022"),
    **dict.fromkeys(("target_assortativity", "degree_assortativity"), "newman2003"),
}


def measure_sources(table: Grid) -> list[str]:
    """The papers that define the measures of which a table shows a value."""
    lines: Iterable[tuple[object, ...]] = (
        *zip(table.header, *table.rows, strict=True),
        *map(tuple, table.rows),
    )
    shown = {
        heading.text
        for heading, *values in lines
        if isinstance(heading, Label) and any(value is not None for value in values)
    }
    return list(dict.fromkeys(paper for key, paper in _SOURCES.items() if key in shown))


def add_entries(path: Path, keys: list[str]) -> None:
    if path.suffix.lower() != ".bib":
        raise UsageError(f"{path} is no BibTeX file.", "end its name in .bib")
    with storage.replacing(path) as temporary:
        kept = path.read_bytes() if path.is_file() else b""
        known = {
            key.decode("latin-1").lower() for key in re.findall(rb"@\w+\s*[{(]\s*([^,\s]+)", kept)
        }
        new = [
            registry.entry(key).encode() for key in dict.fromkeys(keys) if key.lower() not in known
        ]
        temporary.write_bytes(b"\n".join(filter(None, [kept, *new])))


def citation(origin: Origin) -> str:
    return origin.citation or "\n".join(map(registry.entry, origin.cite))
