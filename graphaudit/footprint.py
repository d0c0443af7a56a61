"""The memory model: how many bytes it takes to read a graph and to run each job on it.

`memory_claims` claims these estimates from `budget` before a graph is read, before a job starts
and when the features are read. The later sections cover sizes that only become known during a job.

The coefficients are bytes per edge, node or other item, and are upper bounds on measured peaks.
`benchmarks/memory.py` checks them against the peak resident size of each command.
"""

from dataclasses import dataclass, replace

import numpy as np

from graphaudit import limits
from graphaudit.kernels import matrices
from graphaudit.kernels.parallel import BLOCK, THREADS
from graphaudit.kernels.types import Matrix
from graphaudit.model.dataset import View
from graphaudit.model.graph import Graph
from graphaudit.model.links import SharedNeighbours
from graphaudit.model.summaries import MATRIX_CLASSES, prefers_dense_table
from graphaudit.model.table import SAMPLE_ROWS

MB = 10**6


@dataclass(frozen=True, kw_only=True)
class Size:
    """The dimensions of a graph that a job's memory depends on."""

    rows: int  # edge rows, summed over the relations
    edges: int  # distinct edges among those rows
    nodes: int
    labelled: int
    outputs: int  # the number of classes or multi-label columns, or 1 for regression
    relations: int
    is_weighted: bool
    is_shared: bool  # whether any relation links nodes through shared neighbours
    is_dated: bool
    id_length: float  # the mean length of a text id, or 0 for integer ids
    # These three are known once the graph is built. Reading attributes makes its own claim.
    attribute_columns: int = 0  # summed over the relations
    attribute_rows: int = 0  # of the relations that have attributes
    attribute_bytes: int = 0
    feature_columns: int = 0
    feature_values: int = 0  # the stored values: all cells, or the non-zeros of a sparse matrix
    is_sparse: bool = False
    is_mapped: bool = False  # whether the features are memory-mapped from a file

    @classmethod
    def before_reading(cls, view: View) -> "Size":
        """Estimate the size from the tables' row counts and first rows.

        Only the nodes in the node table are known yet. The distinct labels of the first rows are
        taken for the classes if each occurs more than four times on average.
        """
        nodes = view.nodes
        steps = [step for route in view.routes.values() for step in route.steps]
        labels = len(set(map(str, nodes.table.sample(nodes.label))))
        ids = [] if nodes.id is None else nodes.table.sample(nodes.id)
        lengths = [len(value) for value in ids if isinstance(value, str) and not value.isdecimal()]
        rows = sum(step.rows for step in steps)
        return cls(
            rows=rows,
            edges=rows,
            nodes=nodes.rows,
            labelled=nodes.rows,
            outputs=labels if 4 * labels < min(nodes.rows, SAMPLE_ROWS) else 1,
            relations=len(view.routes),
            is_weighted=any(step.weighted for step in steps),
            is_shared=any(route.is_shared for route in view.routes.values()),
            is_dated=any(step.time is not None for step in steps),
            id_length=sum(lengths) / max(len(lengths), 1),
        )

    @classmethod
    def of(cls, graph: Graph) -> "Size":
        """Return the size of a built graph, without its features."""
        relations, ids = [part.relation for part in graph.each_relation()], graph.ids
        attributes = [
            (relation.counts.rows, part.columns)
            for relation in relations
            for part in (relation.attributes, relation.shared_attributes)
            if part is not None
        ]
        return cls(
            attribute_columns=sum(len(columns) for _, columns in attributes),
            attribute_rows=sum(rows for rows, _ in attributes),
            attribute_bytes=sum(column.nbytes for _, columns in attributes for column in columns),
            rows=sum(len(relation) + len(relation.repeated) for relation in relations),
            edges=graph.link_count,
            nodes=graph.nodes,
            labelled=int(np.count_nonzero(graph.target.labelled)),
            outputs=graph.target.width,
            relations=len(relations),
            is_weighted=any(relation.weights is not None for relation in relations),
            is_shared=any(isinstance(relation, SharedNeighbours) for relation in relations),
            is_dated=any(relation.dated is not None for relation in relations),
            id_length=0 if isinstance(ids, np.ndarray) else ids.nbytes / max(len(ids), 1),
        )

    def with_features(self, matrix: Matrix) -> "Size":
        """Return the size with the dimensions of this feature matrix filled in."""
        return replace(
            self,
            feature_columns=matrix.shape[1],
            feature_values=matrix.size,
            is_sparse=not isinstance(matrix, np.ndarray),
            is_mapped=matrices.is_mapped(matrix),
        )

    @property
    def feature_bytes(self) -> int:
        """The bytes of the float32 features, with a 64-bit index for each sparse value."""
        return self.feature_values * (12 if self.is_sparse else 4)

    @property
    def mapped_bytes(self) -> int:
        """The bytes that memory-mapped features add once a job has touched all of them."""
        return self.feature_bytes if self.is_mapped else 0


# Reading and holding a graph

_NODE, _NODE_WHILE_READING, _HASHED_ID = 30, 50, 90
_TEXT_ID_COPIES = 5
_EDGE, _WEIGHT, _TIME = 8, 16, 24
_EDGE_WHILE_READING, _WEIGHTED_EDGE_WHILE_READING, _MEMBERSHIP_WHILE_READING = 9, 84, 40
_BATCHES = (30 + 10 * THREADS) * MB  # the readers' buffers, which the allocators keep afterwards
_BATCH_ROW = 50


def read_and_run(view: View, size: Size, job_bytes: float) -> float:
    """Return the peak of building a graph from the view and then running a job on it."""
    reading = size.nodes * (_NODE_WHILE_READING + _TEXT_ID_COPIES * size.id_length)
    if size.id_length or size.nodes > size.labelled:
        reading += size.nodes * _HASHED_ID
    holding = size.nodes * (_NODE + size.id_length)
    for route in view.routes.values():
        for step in route.steps:
            time = 0 if step.time is None else _TIME
            edge = _WEIGHTED_EDGE_WHILE_READING if step.weighted else _EDGE_WHILE_READING
            reading += step.rows * (time + (_MEMBERSHIP_WHILE_READING if route.is_shared else edge))
            holding += step.rows * (time + _EDGE + (_WEIGHT if step.weighted else 0))
    buffers = min(_BATCHES, _BATCH_ROW * (size.rows + size.nodes))
    return buffers + max(reading, holding + job_bytes)


# Jobs. Each function returns a job's peak, on top of the graph and any features in memory.

_SCIPY_IMPORT = 40 * MB
_ATTRIBUTE_ROW = 160  # keys, endpoints, hashes and a sort order, from both sides of an edge
_SKLEARN_IMPORT = 115 * MB  # with pandas, which it imports if that is installed
_DENSE_TF_IDF = 240 * MB  # a larger dense matrix gets no TF-IDF weights
_SIGNAL_SAMPLE = 24_000  # the most nodes that `signal` fits its models on
_ATTRIBUTE_AGGREGATES = 120  # bytes for one node and attribute: 15 float32 statistics, twice
_PROPAGATED_COLUMNS = 128  # the most feature columns that are propagated along the edges


def nothing(size: Size) -> float:
    """Estimate a job that only holds the graph."""
    return 0


def _edge_blocks(size: Size, megabytes: float) -> float:
    """Estimate a pass over the edges in which each busy thread takes `megabytes`."""
    return megabytes * MB * min(THREADS, size.edges / BLOCK)


def _attributes(size: Size, copies: int) -> float:
    """Estimate working on one attribute at a time, beside some copies of them all."""
    return _ATTRIBUTE_ROW * size.attribute_rows + copies * size.attribute_bytes


def stats(size: Size) -> float:
    """Estimate `stats`, whose class-by-class table is dense or sparse."""
    if size.outputs <= MATRIX_CLASSES:
        class_table = 0.0
    elif prefers_dense_table(size.outputs, size.edges):
        class_table = 30 * size.outputs**2
    else:
        class_table = 17 * size.edges + 100 * size.outputs
    memberships = 20 * size.edges if size.is_shared else 0
    return 8 * MB + _edge_blocks(size, 12) + 28 * size.nodes + class_table + memberships


def periods(size: Size) -> float:
    """Estimate `stats --every`, which sorts the edge rows into periods."""
    return stats(size) + 65 * size.rows


def full(size: Size) -> float:
    """Estimate `stats --full`."""
    triangles = min(500 * size.edges, 35 * MB * THREADS)
    triangles += 30 * size.edges if size.edges <= limits.EXACT_TRIANGLE_EDGES else 0
    features = 3 * size.feature_bytes
    if not size.is_sparse:
        features = min(features, 90 * MB)  # dense features are read in blocks
    cells = min(2 * size.edges, size.outputs * size.labelled)  # of the neighbours' class counts
    histograms = 50 * min(cells, size.outputs**2) + (10 * cells if size.outputs > 20 else 0)
    return 10 * MB + triangles + 55 * size.edges + histograms + 260 * size.nodes + features


def directed(size: Size) -> float:
    """Estimate `directed` with up to two hops."""
    blocks = _edge_blocks(size, 18) + min(size.edges, 50 * MB) * THREADS
    return 8 * MB + blocks + (72 if size.is_weighted else 16) * size.edges + 160 * size.nodes


def long_walks(size: Size) -> float:
    """Estimate `directed` with more than two hops, which takes 16 classes at a time."""
    per_node = 400 + 40 * min(size.outputs, 16)
    return _SCIPY_IMPORT + _edge_blocks(size, 20) + 140 * size.edges + per_node * size.nodes


def check(size: Size) -> float:
    """Estimate `check`, which runs `stats` and then the rules."""
    rules = _edge_blocks(size, 22) + 4 * size.edges + (120 + size.id_length) * size.nodes
    rules += (35 + 2 * size.id_length) * (size.rows - size.edges)  # it lists the repeated rows
    rules += 45 * size.rows if size.is_dated else 0
    return max(stats(size), rules + _feature_rules(size) + _attributes(size, 0) + 12 * MB)


def _feature_rules(size: Size) -> float:
    """Estimate the rules that look for leaks and duplicates in the features."""
    if not size.feature_columns:
        return 0
    if size.is_sparse:
        working = 3 * size.feature_bytes + 20 * size.feature_columns
    else:
        sample = min(size.labelled, 6000 + min(200 * size.outputs, 24_000))
        working = 14 * sample * size.feature_columns
    projections = 4 * 64 * min(size.feature_columns, size.feature_values)  # for near duplicates
    return _SCIPY_IMPORT + 100 * size.labelled + working + projections


def diff(size: Size) -> float:
    """Estimate `diff` from one of its two graphs, including the stored tables of both."""
    per_row = 26 + 12 * size.is_weighted + 60 * size.is_shared + 70 * size.is_dated
    features = size.mapped_bytes + (4 if size.is_sparse else 1.3) * size.feature_bytes
    tables = 35 * MB + per_row * size.rows + (80 + 3 * size.id_length) * size.nodes
    return stats(size) + tables + features


def fix(size: Size) -> float:
    """Estimate `fix`, which holds the tables and reads its own output back."""
    per_row = 68 + 3 * size.id_length + 35 * size.is_shared + 45 * size.is_dated
    tables = per_row * size.rows + 190 * (size.rows - size.edges) + 130 * size.nodes
    features = 2 * size.feature_bytes + 2 * _feature_rules(size) + _attributes(size, 3)
    return _SCIPY_IMPORT + 35 * MB + _edge_blocks(size, 15) + tables + features


def synth(size: Size) -> float:
    """Estimate `synth` for a model that starts from a source graph."""
    per_node = 130 + 8 * size.id_length
    return 30 * MB + 38 * size.edges + per_node * size.nodes + 3 * size.feature_bytes


def _adjacencies(size: Size) -> int:
    """Count the adjacency matrices that models use: two for a weighted relation, or else one."""
    return size.relations * (2 if size.is_weighted else 1)


def _propagated_features(size: Size, rows: int) -> float:
    """Estimate scaling the features of all nodes and propagating them to `rows` nodes."""
    propagated = min(size.feature_columns, _PROPAGATED_COLUMNS)
    scaled = 2 * size.feature_bytes if size.is_sparse else size.feature_bytes
    reduced = 4 * propagated * size.nodes if size.feature_columns > propagated else 0
    per_column = 1200 * min(size.feature_columns, size.feature_values)
    return scaled + reduced + per_column + 4 * propagated * (1 + 4 * _adjacencies(size)) * rows


def _ridge_solve(size: Size, rows: int) -> float:
    """Estimate the Gram matrix of a ridge regression and its decomposition."""
    per_adjacency = 12 * size.outputs + 5 * min(size.feature_columns, _PROPAGATED_COLUMNS)
    return 40 * min(rows, per_adjacency * _adjacencies(size)) ** 2


def _baseline(size: Size, sample: int) -> float:
    """Estimate the boosted trees, and TF-IDF weights or the codes of categories."""
    if not size.feature_columns:
        return 0
    trees = _SKLEARN_IMPORT + 24 * min(size.feature_columns, _PROPAGATED_COLUMNS) * sample
    if size.feature_columns <= _PROPAGATED_COLUMNS:
        return trees + size.feature_bytes
    weights = 3 * size.feature_bytes
    return trees + (weights if size.is_sparse else min(weights, _DENSE_TF_IDF))


def _signal_aggregates(size: Size) -> float:
    """Estimate the links that the named aggregates sort, and their columns for three samples."""
    sources = size.feature_columns if size.feature_columns <= _PROPAGATED_COLUMNS else 0
    statistics = 4 * 3 * min(sources, 64) * size.relations  # four in each of three directions
    return 100 * size.edges + 4 * statistics * min(size.labelled, 3 * _SIGNAL_SAMPLE)


def signal(size: Size) -> float:
    """Estimate `signal`, which fits its models on a sample of the labelled nodes."""
    sample = min(size.labelled, _SIGNAL_SAMPLE)
    models = sample * (4500 * THREADS + (160 + 110 * THREADS) * size.outputs * _adjacencies(size))
    neighbours = 30 * THREADS * size.edges * sample / max(size.nodes, 1)
    graph = 45 * size.edges + (40 + 12 * size.outputs) * size.nodes
    coefficients = 200 * size.outputs * min(size.feature_columns, size.feature_values)
    features = _propagated_features(size, min(size.labelled, 3 * _SIGNAL_SAMPLE)) + coefficients
    features += _baseline(size, sample) + _signal_aggregates(size)
    # The graph is copied in canonical order. Dense features go to a scratch file if they must.
    ordered = (24 if size.is_weighted else 8) * size.edges + (24 + size.id_length) * size.nodes
    ordered += size.feature_bytes if size.is_sparse else 0
    ordered += _attributes(size, 2) + _ATTRIBUTE_AGGREGATES * size.attribute_columns * size.nodes
    return 25 * MB + models + neighbours + graph + ordered + features + _ridge_solve(size, sample)


def suspects(size: Size) -> float:
    """Estimate `suspects`, which fits its models on all the labelled nodes."""
    adjacencies = _adjacencies(size)
    propagating = 60 * size.edges + 45 * size.outputs * adjacencies * size.labelled
    fitting = 20 * size.edges + (100 + (45 + 38 * adjacencies) * size.outputs) * size.labelled
    throughout = _edge_blocks(size, 25) + (60 + 12 * size.outputs) * size.nodes
    features = _propagated_features(size, size.labelled) + _ridge_solve(size, size.labelled)
    features += min(10 * size.feature_bytes, 55 * MB)  # working blocks of the feature models
    return 65 * MB + throughout + max(propagating, fitting) + features


def report(size: Size) -> float:
    """Estimate `report` without `suspects`, which it leaves out if that does not fit."""
    jobs = signal, full, directed, check, periods if size.is_dated else nothing
    return 40 * MB + 40 * size.nodes + max(job(size) for job in jobs)


def gnn_training(graph: Graph, *, feature_columns: int, width: int, layers: int) -> float:
    """Estimate full-batch training, which holds the float32 activations of every node at once."""
    activations = 3 * feature_columns + width * (12 * layers + 8) + 4 * len(graph.classes)
    parameters = width * (feature_columns + 5 * layers * width)
    optimiser_copies = 4  # the parameters, their gradients and Adam's two moments
    values = graph.nodes * activations + optimiser_copies * parameters
    return 4 * values + 160 * len(graph.edges)


def generated_graph(nodes: int, edges: float) -> float:
    """Estimate drawing a random graph."""
    return 80 * nodes + 56 * edges


# Sizes that only become known while a file is read or a job runs. Each constant is the bytes that
# one item takes, including the working copies that are made of it.

ID_TABLE_ENTRY, TEXT_ID_TABLE_ENTRY = 70, 100  # at the moment when the hash table doubles
ID_KEY = 24  # an id that inference compares: the key, and two copies while it is sorted
DISTINCT_TEXT_LABEL = 500  # the rules for labels look at each one as a Python object
MULTI_LABEL_ENTRY = 60
SPARSE_FILE_ENTRY = 32
LIST_VALUE = 24  # a value in a column of lists, with its row and column numbers
PARQUET_COLUMN_BUFFER = 3 << 20  # the pages that the reader holds for one column
CHAIN_ROW = 32  # in the join of a chain's two relations
PROJECTED_PAIR = 64
SHARED_CLASS_PAIR = 100  # two classes that meet at a shared neighbour
CACHED_EDGE_ROW = 120  # in a table that stays in memory, with room to spare for the job
LEDGER_ENTRY = 160
SQL_NODE = 100  # a node that a SQL engine loads into memory for the rules on features
SQL_REPEATED_ROW = 50


# Multiples of a file's decompressed size.
MATRIX_MARKET_COPIES = 4
ARROW_BATCH_COPIES = 3
DECOMPRESSED_COPIES = 2  # a compressed file that is held in memory for random access

TWIN_NEIGHBOUR_COPIES = 10  # of the neighbour lists, while the twins among them are compared


def parsed_copies(suffix: str) -> int:
    """Estimate reading a file of this format whole, as a multiple of its size."""
    if suffix in (".npz", ".npy", ".mat"):
        return 0  # each array is claimed once its header has been read
    return 2 if suffix == ".pt" else 30  # the other formats are parsed into Python objects


def dense_features(rows: int, columns: int) -> float:
    """Estimate a dense float32 feature matrix."""
    return 4 * rows * columns


def masks_from_indices(splits: int, nodes: int, indices: int) -> float:
    """Estimate a boolean mask for each split, and a 64-bit copy of the node indices."""
    return splits * nodes + 8 * indices


def masks_from_lists(lists: int, ids: int) -> float:
    """Estimate a boolean mask over all the ids for each list, and stacking those masks."""
    return 2 * lists * ids


def raw_columns(rows: int, columns: int, text_bytes: list[int]) -> float:
    """Estimate a table's raw columns in row order and in node order, and their encoded blocks.

    `text_bytes` has the size of each column of text. Each thread parses one of them at a time.
    """
    parsing = 10 * sum(sorted(text_bytes)[-THREADS:])
    return 20 * rows * columns + sum(text_bytes) + parsing


def words(text_bytes: int) -> float:
    """Estimate splitting texts into words, and weighting those."""
    return 12 * text_bytes


def imputation(matrix_bytes: int) -> float:
    """Estimate imputing the missing values of a feature matrix."""
    return 4 * matrix_bytes


def workbook(xml_bytes: int) -> float:
    """Estimate parsing an Excel workbook from the size of its decompressed XML."""
    return 6 * xml_bytes


def matlab_file(dense_cells: int, sparse_file_bytes: int) -> float:
    """Estimate reading a .mat file, which a child process and this one both hold.

    The header does not give the size of a sparse matrix, so the file's size stands in for it.
    """
    return 2 * max(8 * dense_cells, 3 * sparse_file_bytes)


def table_comparison(rows: int, columns: int) -> float:
    """Estimate matching rows by a 64-bit hash of each cell, with ten working arrays."""
    return 8 * rows * (columns + 10)


def table_split(table_bytes: int) -> float:
    """Estimate taking the kept and the removed rows from a table."""
    return 2 * table_bytes


def sql_result(result_bytes: float) -> float:
    """Estimate fetching a query's result, concatenating its batches and sorting it."""
    return 3 * result_bytes


# DuckDB

DUCKDB_FLOOR = 250 * MB  # a process with DuckDB takes this much, so a smaller job gains nothing
DUCKDB_THREAD = 160 * MB
DUCKDB_ROW = 100  # a row in a join or an aggregation
_DUCKDB_SMALL_SHARE, _DUCKDB_LARGE_SHARE, _DUCKDB_OVERHEAD = 0.55, 0.9, 190 * MB
DUCKDB_MINIMUM = 64 * MB / _DUCKDB_SMALL_SHARE


def duckdb_limit(room: float) -> int:
    """Return the limit to give DuckDB so that the process grows by no more than `room` bytes.

    DuckDB's own limit leaves out some of its buffers, and what Python reads and fetches meanwhile.
    """
    return int(max(_DUCKDB_SMALL_SHARE * room, _DUCKDB_LARGE_SHARE * room - _DUCKDB_OVERHEAD))
