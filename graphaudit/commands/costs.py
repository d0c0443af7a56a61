"""The bytes that each job takes at its peak, beside the graph and any features in memory.

The factors are upper bounds on measured peaks, and `benchmarks/memory.py` tries them. What depends
on the data more finely, such as the size of a projection, is claimed where it becomes known.
"""

from graphaudit.engines.memory.summary import is_dense
from graphaudit.engines.sizes import Size
from graphaudit.kernels.parallel import BLOCK, THREADS
from graphaudit.model.summaries import MATRIX_CLASSES

MB = 10**6
_SCIPY = 40 * MB
_SAMPLED, _PASSED_COLUMNS = 24_000, 128  # nodes and columns that `signal` fits on


def nothing(size: Size) -> float:
    return 0


def _in_threads(size: Size, megabytes: float) -> float:
    """For blocks of edges, where each thread that has one takes so much."""
    return megabytes * MB * min(THREADS, size.edges / BLOCK)


def stats(size: Size) -> float:
    if size.width <= MATRIX_CLASSES:
        cells = 0.0
    elif is_dense(size.width, size.edges):
        cells = 30 * size.width**2
    else:
        cells = 17 * size.edges + 100 * size.width
    shared = 20 * size.edges if size.is_shared else 0
    return 8 * MB + _in_threads(size, 12) + 28 * size.nodes + cells + shared


def periods(size: Size) -> float:
    return stats(size) + 65 * size.rows


def full(size: Size) -> float:
    from graphaudit.measures.structure import EXACT_EDGES  # it imports SciPy

    fixed = 10 * MB + min(500 * size.edges, 35 * MB * THREADS)  # for triangles and samples
    fixed += 30 * size.edges if size.edges <= EXACT_EDGES else 0
    features = 3 * size.feature_bytes if size.is_sparse else 0
    cells = min(2 * size.edges, size.width * size.labelled)  # of the neighbours' histograms
    many = 50 * min(cells, size.width**2) + (10 * cells if size.width > 20 else 0)
    return fixed + 55 * size.edges + many + 260 * size.nodes + features


def directed(size: Size) -> float:
    blocks = _in_threads(size, 18) + min(size.edges, 50 * MB) * THREADS
    return 8 * MB + blocks + (72 if size.is_weighted else 16) * size.edges + 160 * size.nodes


def long_walks(size: Size) -> float:
    return (
        _SCIPY
        + _in_threads(size, 20)
        + 140 * size.edges
        + (400 + 40 * min(size.width, 16)) * size.nodes
    )


def check(size: Size) -> float:
    rules = _in_threads(size, 22) + 4 * size.edges + (120 + size.id_length) * size.nodes
    rules += (35 + 2 * size.id_length) * (size.rows - size.edges)  # the repeats are listed
    rules += 45 * size.rows if size.is_dated else 0
    return max(stats(size), rules + _feature_rules(size) + 12 * MB)


def _feature_rules(size: Size) -> float:
    if not size.columns:
        return 0
    sample = min(size.labelled, 6000 + min(200 * size.width, 24_000))
    held = 3 * size.feature_bytes + 20 * size.columns if size.is_sparse else 0
    return _SCIPY + 100 * size.labelled + (held or 14 * sample * size.columns)


def diff(size: Size) -> float:
    per_row = 12 + 12 * size.is_weighted + 60 * size.is_shared + 70 * size.is_dated
    features = size.mapped_bytes + (4 if size.is_sparse else 1.3) * size.feature_bytes
    return stats(size) + per_row * size.rows + (80 + 3 * size.id_length) * size.nodes + features


def fix(size: Size) -> float:
    per_row = 68 + 3 * size.id_length + 35 * size.is_shared + 45 * size.is_dated
    tables = per_row * size.rows + 190 * (size.rows - size.edges) + 130 * size.nodes
    features = 2 * size.feature_bytes + 2 * _feature_rules(size)
    return _SCIPY + 35 * MB + _in_threads(size, 15) + tables + features


def synth(size: Size) -> float:
    return (
        30 * MB + 38 * size.edges + (130 + 8 * size.id_length) * size.nodes + 3 * size.feature_bytes
    )


def _ways(size: Size) -> int:
    """A weighted relation also counts without its weights."""
    return size.relations * (2 if size.is_weighted else 1)


def _on_features(size: Size, rows: int) -> float:
    """Scaled for all nodes, and passed along each relation to some rows."""
    narrow = min(size.columns, _PASSED_COLUMNS)
    whole = 2 * size.feature_bytes if size.is_sparse else size.feature_bytes
    whole += 4 * narrow * size.nodes if size.columns > narrow else 0
    by_column = 1200 * min(size.columns, size.values)
    return whole + by_column + 4 * narrow * (1 + 4 * _ways(size)) * rows


def _solving(size: Size, rows: int) -> float:
    columns = (12 * size.width + 5 * min(size.columns, _PASSED_COLUMNS)) * _ways(size)
    return 40 * min(rows, columns) ** 2


def signal(size: Size) -> float:
    sample = min(size.labelled, _SAMPLED)
    models = sample * (4500 * THREADS + (160 + 110 * THREADS) * size.width * _ways(size))
    neighbours = 30 * THREADS * size.edges * sample / max(size.nodes, 1)
    graph = 45 * size.edges + (40 + 12 * size.width) * size.nodes
    weights = 200 * size.width * min(size.columns, size.values)
    features = _on_features(size, min(size.labelled, 3 * _SAMPLED)) + weights
    # The copy in canonical order. That of dense features goes to a scratch file if room is short.
    ordered = (24 if size.is_weighted else 8) * size.edges + (24 + size.id_length) * size.nodes
    ordered += size.feature_bytes if size.is_sparse else 0
    return 25 * MB + models + neighbours + graph + ordered + features + _solving(size, sample)


def suspects(size: Size) -> float:
    """Every labelled node has a row of columns."""
    passing = 60 * size.edges + 45 * size.width * _ways(size) * size.labelled
    fitting = 20 * size.edges + (100 + (45 + 38 * _ways(size)) * size.width) * size.labelled
    shared = _in_threads(size, 25) + (60 + 12 * size.width) * size.nodes
    features = _on_features(size, size.labelled) + _solving(size, size.labelled)
    return 20 * MB + shared + max(passing, fitting) + features


def report(size: Size) -> float:
    """Without `suspects`, which it leaves out if there is no room."""
    parts = signal, full, directed, check, periods if size.is_dated else nothing
    return 40 * MB + 40 * size.nodes + max(part(size) for part in parts)
