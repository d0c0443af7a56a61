"""The one random splitter."""

import numpy as np
import pyarrow as pa
import pytest

import graphaudit
from graphaudit.kernels.hashing import text_hashes
from graphaudit.learn import plan, splitting


def ring(labels, order=None):
    ids = np.array([f"n{node}" for node in range(len(labels))])
    order = np.arange(len(ids)) if order is None else order
    edges = pa.table({"src": ids[order], "dst": np.roll(ids, 1)[order]})
    return graphaudit.load(edges, dict(zip(ids[order], np.asarray(labels)[order], strict=True)))


def ids_by_part(graph, runs=2):
    splits = splitting.random_splits(graph, plan.Training(runs=runs, seed=5))
    return [[set(graph.names(part)) for part in split] for split in splits]


@pytest.mark.parametrize("seed", range(5))
def test_a_split_ignores_row_order_and_class_names(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(5, size=103)
    renamed = ring(rng.permutation(list("abcde"))[labels], rng.permutation(103))
    first, second = ids_by_part(ring(labels))
    assert [first, second] == ids_by_part(renamed) and first != second


def test_fix_and_signal_make_the_same_split():
    graph = ring(np.arange(103) % 3)
    moves = graphaudit.fix(graph, dry_run=True, resplit="random", seed=5).ledger.to_pylist()
    parts = ("train", "validation", "test")
    ids = [{move["id"] for move in moves if move["new"] == part} for part in parts]
    assert ids == ids_by_part(graph)[0]


@pytest.mark.parametrize("class_size", [2, 3, 4, 30])
def test_even_tiny_classes_fill_the_parts_in_proportion(class_size):
    graph = ring(np.arange(120) // class_size)
    parts = splitting.random_splits(graph, plan.Training(runs=1))[0]
    assert [len(part) for part in parts] == [60, 30, 30]
    counts = np.bincount(graph.labels[parts[0]], minlength=len(graph.classes))
    assert np.abs(counts - class_size / 2).max() < 1


def test_a_held_out_share_is_stratified():
    graph = ring(np.arange(120) % 3)
    kept, held = splitting.hold_out(graph, np.arange(60), 0.25)
    assert np.bincount(graph.labels[held]).tolist() == [5, 5, 5]
    assert sorted([*kept, *held]) == list(range(60))


def test_an_integer_id_hashes_like_its_text():
    ids = np.array([0, 7, -15, 10**18, np.iinfo(np.int64).min])
    assert (text_hashes(ids) == text_hashes(pa.array(list(map(str, ids))))).all()
