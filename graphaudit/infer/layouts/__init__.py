"""The layouts in which benchmarks are published. `LAYOUTS` lists them.

A layout is a function that returns a Card for its own files, and None for any others. It sees the
source, then each subfolder that wraps the data, and last the files with the roles that ordinary
inference gave them. It names a folder's files with `Located.with_roles`, and passes what it knows
about their contents to `make_card` as `Conventions`.
"""

from collections.abc import Callable

from graphaudit.infer.layouts.citation_networks import geom_gcn, linqs, planetoid, pubmed_diabetes
from graphaudit.infer.layouts.gli import gli
from graphaudit.infer.layouts.graphland import graphland
from graphaudit.infer.layouts.graphsage import graphsage, graphsaint
from graphaudit.infer.layouts.hgb import hgb
from graphaudit.infer.layouts.konect import konect
from graphaudit.infer.layouts.ogb import open_graph_benchmark
from graphaudit.infer.layouts.pajek import pajek
from graphaudit.infer.layouts.tudataset import network_repository, tudataset
from graphaudit.infer.located import Located
from graphaudit.model.card import Card

# The first layout that returns a Card is used.
LAYOUTS: tuple[Callable[[Located], Card | None], ...] = (
    open_graph_benchmark,
    planetoid,
    linqs,
    geom_gcn,
    pubmed_diabetes,
    gli,
    hgb,
    graphland,
    network_repository,
    tudataset,
    konect,
    pajek,
    graphsage,
    graphsaint,
)
