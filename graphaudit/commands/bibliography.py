"""BibTeX citations of measures and datasets."""

import re
from collections.abc import Iterable
from pathlib import Path

from graphaudit import storage
from graphaudit.errors import UsageError
from graphaudit.model.graph import Origin
from graphaudit.render.document import Label, TableBlock
from graphaudit.sources import registry

# The paper that defines each measure, as a key of the citations in datasets.yaml.
_MEASURE_PAPERS = {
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


def measure_sources(table: TableBlock) -> list[str]:
    """Return the citation keys of the measures that have a value in the table."""
    lines: Iterable[tuple[object, ...]] = (
        *zip(table.header, *table.rows, strict=True),
        *map(tuple, table.rows),
    )
    shown = {
        heading.text
        for heading, *values in lines
        if isinstance(heading, Label) and any(value is not None for value in values)
    }
    return list(dict.fromkeys(paper for key, paper in _MEASURE_PAPERS.items() if key in shown))


def add_entries(path: Path, keys: list[str]) -> None:
    """Append the entries with these keys to a BibTeX file, unless it already has them."""
    if path.suffix.lower() != ".bib":
        raise UsageError(f"{path} is not a BibTeX file.", "end its name in .bib")
    with storage.replacing(path) as temporary:
        existing = path.read_bytes() if path.is_file() else b""
        existing_keys = {
            key.decode("latin-1").lower()
            for key in re.findall(rb"@\w+\s*[{(]\s*([^,\s]+)", existing)
        }
        new = [
            registry.bibtex_entry(key).encode()
            for key in dict.fromkeys(keys)
            if key.lower() not in existing_keys
        ]
        temporary.write_bytes(b"\n".join(filter(None, [existing, *new])))


def citation(origin: Origin) -> str:
    """Return the citation that the dataset's card gives, or else its BibTeX entries."""
    return origin.citation or "\n".join(map(registry.bibtex_entry, origin.cite))
