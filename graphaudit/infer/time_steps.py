"""A feature file whose rows are an id, a time step and then the features, as elliptic's are.

As in PyG's `EllipticBitcoinDataset`, the time step is not a feature, and it gives the split.
"""

import numpy as np

from graphaudit.infer.headers import open_side_table
from graphaudit.kernels import arrays
from graphaudit.model.dataset import NodeTable
from graphaudit.model.graph import Splits
from graphaudit.model.side_tables import SplitRows
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File, Folder


def split_by_time_step(
    feature_file: File | Folder, first_test_step: int, nodes: NodeTable, options: ReadOptions
) -> SplitRows:
    """Return the split that trains on the earlier steps and tests on the later ones.

    Nodes without a label are in no part, and there is no validation set.
    """
    import pyarrow as pa
    from pyarrow import compute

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
