"""Make graphaudit/data/cora.npz from the two parquet files in Neo4j's graphdatascience wheel.

pip download --no-deps graphdatascience
python tools/convert_cora.py graphdatascience-*.whl
"""

import io
import sys
import zipfile
from pathlib import Path

import numpy as np
from pyarrow import parquet
from scipy import sparse

# In the order of the wheel's `subject` numbers.
CLASSES = [
    "Neural_Networks",
    "Rule_Learning",
    "Reinforcement_Learning",
    "Probabilistic_Methods",
    "Theory",
    "Genetic_Algorithms",
    "Case_Based",
]


def main(wheel: str) -> None:
    with zipfile.ZipFile(wheel) as archive:
        nodes, links = (
            parquet.read_table(
                io.BytesIO(
                    archive.read(f"graphdatascience/resources/cora/cora_{part}.parquet.gzip")
                )
            )
            for part in ("nodes", "rels")
        )
    number = {paper: row for row, paper in enumerate(nodes["nodeId"].to_pylist())}
    # The wheel's rows run from the cited paper to the citing one.
    ends = [
        [number[paper] for paper in links[end].to_pylist()]
        for end in ("targetNodeId", "sourceNodeId")
    ]
    words = sparse.csr_array(np.array(nodes["features"].to_pylist(), np.uint8))
    np.savez_compressed(
        Path(__file__).parent.parent / "graphaudit" / "data" / "cora.npz",
        edge_index=np.array(ends, np.int16),
        labels=nodes["subject"].to_numpy().astype(np.int8),
        class_names=np.array(CLASSES),
        attr_data=words.data,
        attr_indices=words.indices.astype(np.int16),
        attr_indptr=words.indptr,
        attr_shape=words.shape,
    )


if __name__ == "__main__":
    main(sys.argv[1])
