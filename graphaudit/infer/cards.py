"""`infer`: from a dataset's files to its Card, in one pass.

    layouts     a known layout returns its Card directly
    folders     otherwise, which file is which: the edges, the labels, the features, the splits
    structure   which column is which, the node types and the relations
    assembly    splits, features, multi-label targets, times, and what a report says about them

Each step takes explicit options first, then standard names, and then the values themselves. Where
two interpretations remain, it raises an error that says how to choose.
"""

from graphaudit.infer import folders
from graphaudit.infer.assembly import make_card
from graphaudit.infer.layouts import LAYOUTS
from graphaudit.infer.located import Located
from graphaudit.infer.structure import Conventions
from graphaudit.model.card import Card
from graphaudit.options import ReadOptions
from graphaudit.sources.locating import Files


def infer(files: Files, options: ReadOptions) -> Card:
    """Work out how to read a dataset's files, and return a complete description of that."""
    for located in folders.search(Located.of(files, options)):
        for layout in LAYOUTS:
            if (card := layout(located)) is not None:
                return card
    return make_card(located, Conventions())
