import pytest
from support.checksums import checksummed_folder, flip_a_bit

import graphaudit
from graphaudit.kernels import parallel
from graphaudit.readers.formats import columnar


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("name", ["edges.parquet", "labels.parquet"])
def test_duckdb_refuses_a_flipped_bit_as_memory_does(cli, monkeypatch, name, version):
    monkeypatch.setattr(parallel, "BLOCK", 2000)
    folder = checksummed_folder("g", row_group_size=2000, data_page_version=version)
    assert graphaudit.stats(folder, engine="duckdb").edges == 6000
    flip_a_bit(folder / name)
    memory, duckdb = (cli("stats", folder, "--engine", engine) for engine in ("memory", "duckdb"))
    assert duckdb.refused(name, "checksum") and duckdb.err == memory.err


@pytest.mark.parametrize("checksums", [False, True])
@pytest.mark.parametrize(
    "options", [{}, {"use_dictionary": True, "compression": "zstd"}, {"data_page_version": "2.0"}]
)
def test_only_a_file_with_checksums_is_read_twice(monkeypatch, options, checksums):
    path = checksummed_folder("g", checksums=checksums, rows=100, **options) / "edges.parquet"
    reads, read = [], columnar._ParquetFile._read
    monkeypatch.setattr(
        columnar._ParquetFile, "_read", lambda *given: reads.append(1) or read(*given)
    )
    columnar.verify_checksums(path, ["src", "dst"])
    assert bool(reads) == checksums
