"""Messy tables give the same figures, or the same refusal, on every engine."""

import os

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from support.messy import assert_engines_agree, messy_files, outcome

import graphaudit

SEEDS = range(int(os.environ.get("GRAPHAUDIT_SEEDS", 80)))
ENGINES = ["memory", "duckdb"]


@pytest.mark.parametrize("seed", SEEDS)
def test_duckdb_agrees_with_memory(seed, tmp_path):
    assert_engines_agree(seed, tmp_path, "duckdb", ("stats", "check" if seed % 2 else "directed"))


def test_the_tables_are_both_read_and_refused(tmp_path):
    outcomes = [outcome(*messy_files(seed, tmp_path), "memory", ["stats"]) for seed in range(80)]
    assert 30 < sum("refusal" not in found for found in outcomes) < 70
    assert len({found.get("refusal") for found in outcomes}) > 5


def written(name, **columns):
    parquet.write_table(pa.table(columns), name)
    return name


@pytest.mark.parametrize("engine", ENGINES)
def test_bins_are_quantiles_over_nodes(engine):
    source, target = np.array([(0, 1), (0, 2), (0, 3), (0, 4), (0, 5), (1, 2)]).T
    on_rows = written(
        "e.parquet", src=source, dst=target, src_label=source + 0.5, dst_label=target + 0.5
    )
    listed = np.array([0, 0, 0, 1, 2, 3, 4, 5])
    for labels in (None, written("n.parquet", id=listed, label=listed + 0.5)):
        assert graphaudit.stats(on_rows, labels, bins=2, engine=engine).h_adj == pytest.approx(
            -1 / 3
        )


@pytest.mark.parametrize("engine", ENGINES)
def test_float32_targets_keep_their_stored_values(engine):
    y, source, target = np.float32([1000.1, 1000.2, 1000.4, 1000.7]), [0, 1, 2], [1, 2, 3]
    edges = written("e.parquet", src=source, dst=target, src_label=y[source], dst_label=y[target])
    expected = np.corrcoef(y[source + target].astype(float), y[target + source].astype(float))[0, 1]
    assert graphaudit.stats(edges, engine=engine).target_assortativity == pytest.approx(
        expected, abs=1e-9
    )


@pytest.mark.parametrize("engine", ENGINES)
def test_an_id_that_is_nearly_a_whole_number_is_not_that_number(engine):
    edges = written("e.parquet", src=["0", "1", "2"], dst=["1", "2", "3.00000000001e0"])
    labels = written("n.parquet", id=["0", "1", "2", "3"], label=[0, 0, 1, 1])
    assert graphaudit.stats(edges, labels, engine=engine).nodes == 5
