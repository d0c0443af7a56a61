import gzip
import io
import os
import pickle
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from scipy import io as scipy_io
from support.forms import FORMS, frames, matrix, network
from support.graphs import PATH, PATH_LABELS, cora, flattened, has_path_measures, write_folder

import graphaudit
from graphaudit import limits
from graphaudit.errors import GraphAuditError, InputError


@pytest.mark.slow
@pytest.mark.parametrize("name", FORMS)
def test_cora_gives_the_same_metrics_in_every_form(name, monkeypatch):
    monkeypatch.setattr("graphaudit.kernels.parallel.BLOCK", 1000)
    monkeypatch.setattr("graphaudit.readers.formats.columnar._MAX_PART_ROWS", 1500)
    source, options = FORMS[name](*cora())
    graph = graphaudit.load(source, **options)
    assert graphaudit.stats(graph).figures == pytest.approx(
        graphaudit.stats("cora").figures, abs=1e-12
    )
    directions = (graphaudit.directed(source).strict.operators for source in (graph, "cora"))
    assert next(directions) == pytest.approx(next(directions))


SMALL = np.array([(a, (a + step) % 12) for a in range(12) for step in (1, 3)]), np.arange(12) % 3
CHECKSUMMED = ("npz_edges", "npz_edge_index", "npz_csr", "workbook", "zipped_folder")


@pytest.mark.slow
@pytest.mark.parametrize("name", FORMS)
def test_damaged_files_give_a_clear_error_or_a_result(name):
    source, options = FORMS[name](*SMALL)
    whole, random = graphaudit.stats(source, **options).figures, np.random.default_rng(0)
    for path in [
        path for path in sorted(Path().rglob("*")) if path.is_file() and path.stat().st_size
    ]:
        content = path.read_bytes()
        for attempt in range(4 if path.suffix == ".mat" else 12):
            offset = random.integers(len(content))
            path.write_bytes(
                content[:offset] + (random.bytes(3) + content[offset + 3 :] if attempt % 2 else b"")
            )
            try:
                result = graphaudit.stats(source, **options)
            except GraphAuditError as error:
                assert error.message and error.hint
            else:
                assert result.figures == whole or not (name in CHECKSUMMED or path.suffix == ".gz")
                assert "NaN" not in result.render("json")
        path.write_bytes(content)


@pytest.mark.slow
def test_a_mat_file_that_crashes_its_parser(cli):
    scipy_io.savemat("g.mat", {"edge_index": np.array(PATH), "label": PATH_LABELS})
    content = Path("g.mat").read_bytes()
    offset = content.index(b"label") + 8  # the type of its data
    Path("g.mat").write_bytes(content[:offset] + b"\x0e" + content[offset + 1 :])
    assert cli("stats", "g.mat").refused("damaged")
    Path("g.mat.gz").write_bytes(gzip.compress(content))
    assert has_path_measures(graphaudit.stats("g.mat.gz"))


def test_a_text_file_truncated_between_lines_is_read_as_it_is():
    write_folder("g", [*PATH, (0, 3)], PATH_LABELS)
    Path("g/edges.csv").write_text(Path("g/edges.csv").read_text()[:-4])
    assert has_path_measures(graphaudit.stats("g"))


def test_a_symmetric_matrix_market_file_stores_one_triangle():
    Path("g.mtx").write_text(
        "%%MatrixMarket matrix coordinate pattern symmetric\n4 4 3\n2 1\n3 2\n4 3\n"
    )
    result = graphaudit.stats("g.mtx", PATH_LABELS)
    assert has_path_measures(result) and result.origin.directed is False


def test_matrix_values_are_weights_on_request():
    scipy_io.mmwrite("g.mtx", matrix(np.array(PATH), PATH_LABELS) * np.array([1, 1, 6, 1]))
    assert graphaudit.stats("g.mtx", PATH_LABELS, weight_col="value").h_edge == 2 / 8


def test_a_renamed_parquet_column_is_an_error():
    Path("parts").mkdir()
    parquet.write_table(pa.table({"src": [0], "dst": [1]}), "parts/1.parquet")
    parquet.write_table(pa.table({"src": [1], "to": [2]}), "parts/2.parquet")
    with pytest.raises(InputError, match=r"2\.parquet has no columns named 'dst'"):
        graphaudit.stats("parts", PATH_LABELS)


def test_a_null_endpoint_names_its_row():
    parquet.write_table(
        pa.table({"src": [0, 1, 2], "dst": [1, 2, None]}), "e.parquet", row_group_size=2
    )
    with pytest.raises(InputError, match=r"e\.parquet, row 3 lacks"):
        graphaudit.stats("e.parquet", PATH_LABELS)


def test_several_node_attributes_are_ambiguous(cli):
    graph = network(np.array(PATH), np.array(PATH_LABELS))
    nx.set_node_attributes(graph, 3, "age")
    nx.write_graphml(graph, "g.graphml")
    assert cli("stats", "g.graphml").refused("'topic', 'age'", "--label-col")
    assert has_path_measures(graphaudit.stats("g.graphml", label_col="topic"))


TRAIN, TEST = [True, False, True, False], [False, False, False, True]


@pytest.mark.parametrize("kind", ["words", "masks", "npz masks", "npz columns", "npz numbers"])
def test_splits(kind):
    stored = {
        "words": {"split": ["Train", "valid", "train", "test"]},
        "masks": {"train_mask": TRAIN, "test_mask": np.array(TEST) * 1},
        "npz masks": {"train_masks": [TRAIN] * 3, "test_masks": [TEST] * 3},
        "npz columns": {"train_mask": np.array([TRAIN] * 3).T, "test_mask": TEST},
        "npz numbers": {"idx_train": [0, 2], "idx_test": [3]},
    }[kind]
    if "npz" in kind:
        np.savez("g.npz", edges=PATH, y=PATH_LABELS, **stored)
    splits = graphaudit.load(
        "g.npz" if "npz" in kind else write_folder("g", PATH, PATH_LABELS, **stored)
    ).splits
    assert (splits.train[-1].tolist(), splits.test[-1].tolist()) == (TRAIN, TEST)


def test_features_follow_the_label_rows():
    parquet.write_table(
        pa.table({"id": [3, 1, 0], "label": [1, 0, 0], "features": [[3.0], [1.0], [0.5]]}),
        "l.parquet",
    )
    graph = graphaudit.load(PATH, "l.parquet")
    assert dict(zip(graph.ids.tolist(), graph.features()[:, 0], strict=True)) == {
        3: 3,
        1: 1,
        0: 0.5,
        2: 1,  # it has no row, and gets the median
    }
    np.save(Path(write_folder("g", PATH, PATH_LABELS), "features.npy"), np.eye(4))
    assert graphaudit.load("g").features().tolist() == np.eye(4).tolist()
    with pytest.raises(InputError, match="shape"):
        graphaudit.load("g", features=np.eye(3)).features()


@pytest.mark.parametrize(
    ("name", "shape", "splits"),
    [("linqs", (12, 2), 0), ("geom_gcn", (12, 3), 0), ("graphland", None, 2)],
)
def test_folders_bring_their_features_and_splits(name, shape, splits):
    graph = graphaudit.load(FORMS[name](*SMALL)[0])
    assert (graph.features and graph.features().shape) == shape
    assert (len(graph.splits.train) if graph.splits else 0) == splits


class Payload:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize("kind", ["npz", "planetoid", "pt", "yaml"])
def test_reading_never_runs_code(kind, cli):
    source = {"planetoid": "."}.get(kind, f"g.{kind}")
    if kind == "npz":
        np.savez(source, edges=PATH, labels=np.array([Payload()] * 4))
    elif kind == "pt":
        pytest.importorskip("torch").save({"edge_index": Payload()}, source)
    elif kind == "yaml":
        Path(source).write_text("edges: !!python/object/apply:os.mkdir [ran]\n")
    else:
        for part in ("graph", "ally", "ty", "test.index"):
            Path(f"ind.g.{part}").write_bytes(pickle.dumps(Payload(), 2))
    assert cli("stats", source).refused()
    assert not Path("ran").exists()


def test_a_line_past_the_limit(cli):
    Path("e.csv").write_bytes(b"7" * (limits.LINE_BYTES + 2**22))
    assert cli("stats", "e.csv").refused("longer than 16 MiB")


@pytest.mark.parametrize("suffix", ["gz", "zip"])
def test_an_archive_that_expands_past_the_limit(suffix, cli, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 10**6)
    content = b"0,1\n" * 10**6
    Path("e.gz").write_bytes(gzip.compress(content))
    with zipfile.ZipFile("e.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("e.csv", content)
    np.save("l.npy", [0, 1])
    assert cli("stats", f"e.{suffix}", "--labels", "l.npy").refused("expands")


def test_implausible_sizes_in_a_header(cli):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<i8", "fortran_order": False, "shape": (10**12, 2)}
    )
    Path("e.npy").write_bytes(header.getvalue())
    assert cli("stats", "e.npy").refused("claims")
    for sizes in ("900000000 900000000 1", "4 4 9000000000"):
        Path("g.mtx").write_text(
            f"%%MatrixMarket matrix coordinate pattern general\n{sizes}\n1 2\n"
        )
        assert cli("stats", "g.mtx").refused("claims")


def test_an_xml_entity_bomb(cli):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    Path("g.graphml").write_text(
        f'<!DOCTYPE g [<!ENTITY e0 "ha">{entities}]><graphml>&e10;</graphml>'
    )
    assert cli("stats", "g.graphml").refused("g.graphml")


def test_json_has_no_nan_anywhere():
    values = flattened(graphaudit.stats(PATH, [0, 0, 1, 1, 2], full=True).to_dict()).values()
    assert not any(isinstance(value, float) and np.isnan(value) for value in values)


@pytest.mark.parametrize("suffix", ["graphml", "gml", "gexf"])
def test_network_files_with_numbered_nodes(suffix):
    nx.set_node_attributes(graph := nx.path_graph(4), dict(enumerate("aabb")), "club")
    getattr(nx, f"write_{suffix}")(graph, f"g.{suffix}")
    assert has_path_measures(graphaudit.stats(f"g.{suffix}"))


@pytest.mark.parametrize("orient", ["records", "columns"])
def test_json_tables(orient):
    for frame, name in zip(frames(PATH, PATH_LABELS), ("e.json", "l.json"), strict=True):
        frame.to_json(name, orient=orient)
    assert has_path_measures(graphaudit.stats("e.json", "l.json"))


def test_json_on_one_line_has_no_line_limit(monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 100)
    Path("e.csv").write_text("src,dst\n0,1\n1,2\n2,3\n")
    Path("y.json").write_text('{"0": "a", "1": "a", "2": "b", "3": "b"}')
    assert graphaudit.stats("e.csv", "y.json").h_edge == pytest.approx(2 / 3)


def test_npz_splits_beside_a_long_label_table():
    nodes = 60_000
    Path("e.csv").write_text("src,dst\n0,1\n1,2\n2,3\n")
    Path("y.csv").write_text("id,label\n" + "".join(f"{n},{n % 2}\n" for n in range(nodes)))
    np.savez("s.npz", train_mask=np.arange(nodes) < 10, test_mask=np.arange(nodes) >= 10)
    splits = graphaudit.load("e.csv", "y.csv", splits="s.npz").splits
    assert (splits.train.sum(), splits.test.sum()) == (10, nodes - 10)
