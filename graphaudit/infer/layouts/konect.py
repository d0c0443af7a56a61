"""The files of KONECT, as the section "File Formats" of its handbook defines them.

out.NAME has the columns source, target, weight and time, below the comment lines "% FORMAT WEIGHTS"
and, optionally, "% EDGES LEFT-NODES RIGHT-NODES". meta.NAME names the types of the nodes.
"""

import re
from dataclasses import replace
from pathlib import PurePath

from msgspec import structs

from graphaudit.errors import AmbiguousError, Candidate, attributed_to
from graphaudit.infer import node_types
from graphaudit.infer.assembly import make_card
from graphaudit.infer.headers import open_table
from graphaudit.infer.inputs import open_labels, text_matrix_format
from graphaudit.infer.located import Located
from graphaudit.infer.node_columns import possible_ids
from graphaudit.infer.profiles import TableProfile, read_keys
from graphaudit.infer.structure import Conventions
from graphaudit.model.card import Card, EdgeEvents
from graphaudit.model.graph import Caveat
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File, Folder, local_file

_HEADER = re.compile(r"%\s*(sym|asym|bip)[ \t]+(\w+)\s*(?:%\s*\d+[ \t]+(\d+)[ \t]+(\d+))?")
_HEADER_BYTES, _META_BYTES = 128, 1 << 16
_WEIGHT, _TIME = 2, 3  # the positions of the optional columns
_SIDES = ({"source_col": "1", "target_col": "2"}, {"source_col": "2", "target_col": "1"})


def konect(located: Located) -> Card | None:
    """Describe an edge file that begins with KONECT's comment line, such as "% sym unweighted"."""
    return _card_from_header(located, Conventions())


def make_card_with_header(located: Located, conventions: Conventions) -> Card:
    """Make another layout's card, and follow KONECT's comment line if its edge file has one."""
    return _card_from_header(located, conventions) or make_card(located, conventions)


def _card_from_header(located: Located, conventions: Conventions) -> Card | None:
    edges, options = located.inputs.get("edges"), located.options
    if not (edges and isinstance(edges.source, File) and edges.is_table_file):
        return None
    start = edges.source.first_bytes(_HEADER_BYTES) if edges.file_format == "text" else b""
    header = _HEADER.match(start.decode("utf-8-sig", "replace"))
    if header is None or text_matrix_format(edges, options) is not None:
        return None
    structure, weights = header[1], header[2]
    with attributed_to(edges.name):
        table = open_table(edges, "edges", options)
    width = len(table.columns)
    has_own_endpoints = bool(options.source_col or options.target_col)
    # KONECT's own files have no header. Where one was added, its names decide.
    declared = {} if has_own_endpoints or table.has_header else dict(_SIDES[0])
    if structure == "bip" and "labels" in located.inputs:
        types = _entity_names(located, edges.source)
        if types:
            meta = _meta_name(edges.source)
            unused = tuple(path for path in located.unused_files if PurePath(path).name != meta)
            located = replace(located, unused_files=unused)
        if has_own_endpoints:
            side = int(options.source_col == "2" or options.target_col == "1")
        else:
            counts = [int(header[3]), int(header[4])] if header[3] else None
            side = _labelled_side(located, table, types, counts)
            declared = dict(_SIDES[side])
        declared |= (
            {"node_type": types[side], "via": types[1 - side]} if types else {"via": "other"}
        )
    if width > _TIME and (options.since or options.until):
        declared["time_col"] = str(_TIME + 1)
    caveats = located.caveats
    if weights in ("signed", "multisigned") and not options.type_col:
        caveats += (
            Caveat(
                f"{edges.name} is a signed network, and its negative edges count as edges too. "
                f"--type-col {_WEIGHT + 1} makes a relation of each value."
            ),
        )
    card = make_card(
        replace(located, options=options.over(ReadOptions.parse(declared)), caveats=caveats),
        structs.replace(
            conventions, counts_from_one=True, directed=None if structure == "asym" else False
        ),
    )
    if weights != "dynamic" or width <= _WEIGHT or options.type_col:
        return card
    events = EdgeEvents(
        sign=_WEIGHT, time=_TIME if width > _TIME else None, is_symmetric=structure == "sym"
    )
    specs = {name: structs.replace(spec, events=events) for name, spec in card.edges.items()}
    return replace(card, edges=specs)


def _meta_name(edges: File) -> str:
    name = PurePath(edges.name).name.removesuffix(edges.compression or "")
    return "meta." + name.removeprefix("out.")


def _entity_names(located: Located, edges: File) -> list[str]:
    """Return the names of the left and the right type from the meta file, or else no names."""
    name = _meta_name(edges)
    folder = located.files.by_role.get("edges")
    files = list(folder.files.values()) if isinstance(folder, Folder) else []
    if edges.path and edges.path.with_name(name).is_file():
        files.append(local_file(edges.path.with_name(name)))
    for file in (file for file in files if PurePath(file.name).name == name):
        text = file.first_bytes(_META_BYTES).decode("utf-8-sig", "replace")
        if line := re.search(r"^\s*entity-names\s*:(.*)", text, re.MULTILINE):
            types = [word.strip() for word in line[1].split(",")]
            return types if len(set(filter(None, types))) == len(types) == 2 else []
    return []


def _labelled_side(
    located: Located, edges: TableProfile, types: list[str], counts: list[int] | None
) -> int:
    """Return 0 if the labels are those of the left nodes, and 1 if those of the right nodes.

    The evidence is, in this order: an option, the type in the name of the id column or of the file
    (ent.NAME.TYPE.ATTRIBUTE), and the number of labels.
    """
    options, source = located.options, located.inputs["labels"]
    if options.via in types and options.node_type not in types:
        return 1 - types.index(options.via)
    with attributed_to(source.name):
        ids = possible_ids(open_labels(source, options, located.inputs["edges"]), options)
    id_name = "" if ids.likeliest is None else ids.table[ids.likeliest].header
    name_parts = PurePath(source.name).name.split(".")
    is_entity_file = name_parts[0] == "ent"
    words = name_parts[2:3] if is_entity_file else [node_types.singular(name_parts[0])]
    for word in (options.node_type, node_types.type_in_name(id_name), *words):
        if word in types:
            return types.index(word)
    counts = counts or [int(keys.max(initial=0)) for keys in read_keys(edges.table, [0, 1])]
    rows = ids.table.exact_rows
    if counts.count(rows) == 1:
        return counts.index(rows)
    if counts[0] != counts[1] and rows > min(counts):
        return counts.index(max(counts))
    if not (is_entity_file and located.may_ask):
        return 0
    raise AmbiguousError(
        f"{source.name} has {rows:,} rows, and may describe the {counts[0]:,} left nodes or the "
        f"{counts[1]:,} right nodes of {edges.name}.",
        "give --source-col 1 --target-col 2 for the left nodes, or swap the numbers for the right",
    ).offering(map(Candidate, _SIDES))
