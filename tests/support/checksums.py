"""Parquet files with page checksums, and corruption that only those can reveal."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet


def checksummed_folder(name, *, checksums=True, rows=6000, **options):
    (folder := Path(name)).mkdir()
    ids = np.arange(rows)
    options = {"compression": "none", "use_dictionary": False, **options}
    tables = {
        "edges": {"src": ids, "dst": (ids + 5) % rows},
        "labels": {"id": ids, "label": ids % 3},
    }
    for role, columns in tables.items():
        path = folder / f"{role}.parquet"
        parquet.write_table(pa.table(columns), path, write_page_checksum=checksums, **options)
    return folder


def flip_a_bit(path):
    """Flip the lowest bit of the file's last value, far from the rows that are sampled."""
    metadata = parquet.read_metadata(path)
    chunk = metadata.row_group(metadata.num_row_groups - 1).column(1)
    content = bytearray(path.read_bytes())
    content[chunk.data_page_offset + chunk.total_compressed_size - 8] ^= 1
    path.write_bytes(content)
