"""A feature file whose rows are an id, a time step and then the features, as elliptic's are.

As in PyG's `EllipticBitcoinDataset`, the time step is not a feature, and it gives the split.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import structs

from graphaudit.errors import DownloadError
from graphaudit.infer.headers import open_side_table
from graphaudit.kernels import arrays
from graphaudit.model.dataset import Dataset, FeatureRows, NodeTable, SplitRows
from graphaudit.model.graph import Splits
from graphaudit.privacy import with_cause
from graphaudit.readers.files import File, Folder
from graphaudit.sources.source import Source


def with_time_steps(
    dataset: Dataset, source: Source, feature_file: File | Folder, first_test_step: int
) -> Dataset:
    """Features and splits that the user gave are left as they are."""
    (node_type, nodes), *_ = dataset.nodes.items()
    origin = dataset.origin
    if nodes.features and "features" not in source.inputs and not source.options.feature_cols:
        nodes = replace(nodes, features=partial(_without_step, nodes.features))
    if source.wants_splits and "splits" not in source.inputs and "labels" not in source.inputs:
        try:
            split = _split(nodes, source, feature_file, first_test_step)
            nodes = replace(nodes, splits=lambda: [split])
        except DownloadError as error:
            note = with_cause("The splits could not be fetched.", error)
            origin = replace(origin, notes=(*origin.notes, note))
    return replace(dataset, nodes={**dataset.nodes, node_type: nodes}, origin=origin)


def _without_step(read: Callable[[], FeatureRows]) -> FeatureRows:
    rows = read()
    return structs.replace(rows, matrix=rows.matrix[:, 1:], sources=rows.sources[1:])


def _split(
    nodes: NodeTable, source: Source, feature_file: File | Folder, first_test_step: int
) -> SplitRows:
    """Nodes without a label are in no part, and there is no validation set."""
    import pyarrow as pa
    from pyarrow import compute

    options = source.all_options
    table = open_side_table(feature_file, options, header="none")
    ids, steps = map(arrays.concatenate, zip(*table.gather([0, 1], copies=2), strict=True))
    is_late = arrays.to_numpy(arrays.to_arrow(steps).cast(pa.float64())) >= first_test_step

    labels = arrays.to_text(nodes.table.read(nodes.label))
    has_label = compute.invert(compute.is_in(labels, pa.array(options.missing, labels.type)))
    labelled_ids = arrays.to_text(nodes.table.read(nodes.id or 0)).filter(has_label)
    is_labelled = arrays.to_numpy(compute.is_in(arrays.to_text(ids), labelled_ids))

    masks = Splits(
        train=(is_labelled & ~is_late)[None],
        validation=np.zeros((1, len(ids)), bool),
        test=(is_labelled & is_late)[None],
    )
    return SplitRows(table.name, ids, masks)
