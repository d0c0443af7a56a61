"""The edge files of KONECT."""

from graphaudit.infer.assembly import make_card
from graphaudit.infer.inputs import text_matrix_format
from graphaudit.infer.located import Located
from graphaudit.infer.structure import Conventions
from graphaudit.model.card import Card
from graphaudit.readers.files import File


def konect(located: Located) -> Card | None:
    """Describe an edge file that begins with KONECT's comment line, such as "% sym unweighted"."""
    edges = located.inputs.get("edges")
    if not (edges and isinstance(edges.source, File) and edges.is_table_file):
        return None
    words = edges.source.first_bytes(16).split() if edges.file_format == "text" else []
    if len(words) <= 2 or words[0] != b"%" or words[1] not in (b"sym", b"asym", b"bip"):
        return None
    if text_matrix_format(edges, located.options) is not None:
        return None
    conventions = Conventions(
        counts_from_one=True,
        is_bipartite=words[1] == b"bip",
        directed=None if words[1] == b"asym" else False,
    )
    return make_card(located, conventions)
