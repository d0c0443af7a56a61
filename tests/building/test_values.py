from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from support.graphs import PATH, PATH_LABELS, has_path_measures, write_folder, write_rows

import graphaudit
from graphaudit.kernels.hashing import HashTable, fingerprints


def files(edges, labels):
    return write_rows("e.csv", edges, ["src", "dst"]), write_rows("l.csv", labels, ["id", "label"])


def named(*ids):
    return files([(ids[a], ids[b]) for a, b in PATH], zip(ids, PATH_LABELS, strict=True))


@pytest.fixture(params=["memory", "duckdb"])
def engine(request):
    """Ids, labels, missing values and errors mean the same on every engine."""
    return request.param


@pytest.mark.parametrize(
    "ids",
    [
        ("7", "007", "07", "0x7"),
        (2**63 - 1, 2**63 - 2, -(2**63), 2**53 + 1),
        (2**64 - 1, 2**64 - 2, 2**70, 0),
        (10, 10**15, 11, -3),
        ("a b", "a  b", "A B", "a" * 100),
        ("NA", "null", "nan", "None"),
    ],
)
def test_ids_are_names(ids, engine):
    result = graphaudit.stats(*named(*ids), engine=engine)
    assert has_path_measures(result) and result.nodes == 4


def test_a_leading_zero_far_into_the_file_is_another_node(engine):
    edges = [*PATH * 40_000, ("03", 0)]
    result = graphaudit.stats(*files(edges, enumerate(PATH_LABELS)), engine=engine)
    assert has_path_measures(result) and result.nodes == 5


def test_ids_match_by_value_where_text_fails(engine):
    result = graphaudit.stats(
        *files([("0.0", "1"), ("1", "002"), ("002", "3.0")], enumerate(PATH_LABELS)), engine=engine
    )
    assert has_path_measures(result) and result.nodes == 4


@pytest.mark.parametrize(
    ("edges", "ids", "words"),
    [
        ([("1.0", "2"), ("01", "3")], "1 2 3 4", ["'1.0'", "'01'", "numeric value"]),
        ([("n0", "n1"), ("n2", "n3")], "0 1 2 3", ["'n0'", "'0'", "barely overlap"]),
        ([("a", "b"), ("c", "D")], "a b c d", ["'D'", "'d'", "letter case"]),
        ([(1, 2), (2, 3), (3, 4)], "0 1 2 3", ["1 to 4", "0 to 3"]),
        ([(1, 2), (2, 3), (3, 4), (4, 5)], "0 1 3 4", ["1 to 5", "0 to 4"]),
        ([("a", "b"), ("c", "NULL")], "a b c d", ["'NULL'", "node id"]),
        (PATH, "1 2 3 4", ["0 to 3", "1 to 4"]),
    ],
)
def test_ids_that_do_not_match(cli, edges, ids, words, engine):
    arguments = files(edges, zip(ids.split(), PATH_LABELS, strict=True))
    command = "stats", arguments[0], "--labels", arguments[1], "--engine", engine
    assert cli(*command).refused(*words)
    assert cli(*command, "--exact-ids").code == 0


def test_other_spellings_of_one_id(engine):
    for edges, ids in (
        ("99999 1e+05 100001 100002", "99999 100000 100001 100002"),
        ("a e\u0301 c d", "a \u00e9 c d"),
    ):
        rows = pa.table(
            dict(zip(("src", "dst"), np.array(edges.split())[np.array(PATH).T], strict=True))
        )
        parquet.write_table(rows, "e.parquet")
        assert has_path_measures(
            graphaudit.stats(
                "e.parquet", dict(zip(ids.split(), PATH_LABELS, strict=True)), engine=engine
            )
        )


def test_labels_with_fractions(engine):
    folder = write_folder("g", PATH, ["1.1", "1.1", "1.10", "1.10"])
    assert has_path_measures(graphaudit.stats(folder, label_type="classes", engine=engine))
    with pytest.raises(graphaudit.GraphAuditError, match="infinite"):
        graphaudit.stats(PATH, [0, 1, 2, np.inf], engine=engine)


def test_few_labelled_nodes_are_ordinary(engine):
    edges = [*PATH, *((node, node + 1) for node in range(3, 500))]
    result = graphaudit.stats(*files(edges, [*enumerate(PATH_LABELS), (900, "")]), engine=engine)
    assert has_path_measures(result) and (result.nodes, result.unlabelled_nodes) == (502, 498)


@pytest.mark.parametrize(
    ("labels", "missing", "classes", "unlabelled", "note"),
    [
        ([0, 1, -1, 1], None, 2, 1, "as unlabelled"),
        ([0, 1, -1, 1], "none", 3, 0, "as a class"),
        ([-1, 1, -1, 1], None, 2, 0, "as a class"),
        ([-1, 1, -1, 1], "-1", 1, 2, "as unlabelled"),
        ([-2, -1, 0, 1], None, 4, 0, "as a class"),
        ([0, 1, "NA", ""], None, 2, 2, ""),
        ([0, 1, "NaN", "null"], None, 2, 2, ""),
        ([0, 1, 99, 1], "99", 2, 1, ""),
        (["a", "b", "unknown", ""], "unknown", 2, 2, ""),
        (["EU", "NA", "?", "EU"], ["?", "none"], 2, 1, ""),
    ],
)
def test_missing_labels(labels, missing, classes, unlabelled, note, engine):
    result = graphaudit.stats(write_folder("g", PATH, labels), missing=missing, engine=engine)
    assert (result.classes, result.unlabelled_nodes) == (classes, unlabelled)
    assert note in " ".join(result.origin.notes)


@pytest.mark.parametrize(
    ("labels", "words", "settled_by"),
    [
        *(
            (["a", "a", "b", word], [f"'{word}'", "--missing"], ["--missing", word])
            for word in ("unknown", "NA", "None", "?")
        ),
        (["cat", "Cat", "dog", "dog"], ["'Cat', 'cat'", "--label-case"], ["--label-case", "fold"]),
        (["cat", "cat.", "dog", "dog"], ["'cat', 'cat.'"], ["--label-case", "keep"]),
        ([0, 0, "about 1", 1], ["'about 1'", "otherwise numbers"], ["--missing", "about 1"]),
        (["a", "a;b", "b", "b"], ["several labels"], ["--label-type", "classes"]),
        (["[1, 2]", "[1]", "[2]", "[2]"], ["several labels"], ["--label-type", "classes"]),
        ([n**3 for n in range(50)], ["quantity", "--bins"], ["--bins", 5]),
    ],
)
def test_ambiguous_labels(cli, labels, words, settled_by, engine):
    command = "stats", write_folder("g", PATH, labels), "--engine", engine
    assert cli(*command).refused(*words)
    assert cli(*command, *settled_by).code == 0


def test_a_node_with_two_labels(cli, engine):
    edges, labels = files(PATH, [*enumerate("AABB"), (1, "B")])
    outcome = cli("stats", edges, "--labels", labels, "--engine", engine)
    assert outcome.refused(
        "node '1'", "'A'", "'B'", "multi-label", "line 3" if engine == "memory" else "l.csv"
    )


@pytest.mark.parametrize("labels", [np.array([[1, 2], [0, 1]]), pa.array([["a", "b"], ["a"]])])
def test_multi_label_arrays(labels):
    with pytest.raises(graphaudit.GraphAuditError, match="row 1 gives a node several labels"):
        graphaudit.stats([(0, 1)], labels)


@pytest.mark.parametrize("seed", range(5))
def test_bins_follow_numpys_quantiles(seed):
    values = np.random.default_rng(seed).geometric(0.1, 200) * 1.5
    values[:5] = np.nan
    classes = np.searchsorted(np.nanquantile(values, [0.2, 0.4, 0.6, 0.8]), values[5:], "right")
    labels = graphaudit.load(PATH, values, bins=5).labels
    assert labels.tolist() == [-1] * 5 + np.unique(classes, return_inverse=True)[1].tolist()


def test_chameleons_raw_traffic_is_ambiguous(cli, mirror):
    folder = next(mirror.glob("*/*/MUSAE/*/input"))
    command = (
        "stats",
        folder / "edges/chameleon_edges.csv",
        "--labels",
        folder / "target/chameleon_target.csv",
    )
    assert cli(*command).refused("764 different numbers")
    assert (
        round(
            cli(*command, "--label-type", "classes", "--format", "json").json["measures"][
                "li_edge"
            ],
            2,
        )
        == 0.44
    )


@pytest.mark.parametrize("width", [1, 2])
def test_the_hash_table_numbers_keys_like_a_dict(width):
    table, seen, random = HashTable(width), {}, np.random.default_rng(0)
    for size in (1, 5, 300, 0, 5000):
        keys = random.integers(60, size=(size, width)).astype(np.uint64) << np.uint64(58)
        assert table.find(keys).tolist() == [seen.get(tuple(key), -1) for key in keys]
        numbers = table.add(keys)[0].tolist()
        assert all(
            seen.setdefault(tuple(key), n) == n for key, n in zip(keys, numbers, strict=True)
        )
    assert sorted(seen.values()) == list(range(table.size))


def test_fingerprints_tell_similar_texts_apart():
    texts = {
        "x" * at + mark + "x" * rest for at in range(40) for rest in range(40) for mark in "\0ay"
    }
    column = pa.array(sorted(texts))
    assert len(np.unique(fingerprints(column), axis=0)) == len(texts)
    assert (fingerprints(column[100:200]) == fingerprints(column)[100:200]).all()


def test_names_of_sources():
    Path("data").mkdir()
    write_folder("data/shop.v2", PATH, PATH_LABELS)
    assert graphaudit.load("data/shop.v2/").name == "shop.v2"
    assert graphaudit.load("data/shop.v2/edges.csv", PATH_LABELS).name == "shop.v2"
    assert graphaudit.load(write_rows("follows.csv", PATH), PATH_LABELS).name == "follows"
