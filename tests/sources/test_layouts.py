"""The benchmarks whose real files are unavailable, end to end on small files in their layout."""

import gzip
import hashlib
import io
import shutil
import sys
import zipfile
from collections import Counter
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

import numpy as np
import pytest
from support import upstream
from support.damage import corrupt_silently
from support.server import serving
from support.upstream import EDGES, LABELS, NODES

import graphaudit
from graphaudit.sources import cache, download, prepared, registry

TESTED_SEPARATELY = (
    "twitter-hate",
    "yelpchi",
    "amazon-fraud",
    "elliptic",
    "ogbn-mag",
    "ogbn-proteins",
)
TESTED_SEPARATELY += tuple(registry.suite("graphland"))
LAYOUT_ONLY = [name for name in registry.names() if registry.card(name).tested_on == "layout"]


@pytest.fixture
def server(monkeypatch):
    """Serve the real entries, without the sizes, hashes and counts of the real files."""
    find = registry.find

    def small(name):
        card = find(name)
        if card is None or not card.needed:
            return card
        files = {
            role: replace(spec, size=None, about=None, sha256=None, git_blob=None)
            for role, spec in card.files.items()
        }
        counts = {} if name in TESTED_SEPARATELY[1:] else {"nodes": NODES, "edges": len(EDGES)}
        return replace(card, files=files, counts=counts)

    monkeypatch.setattr(registry, "find", small)
    monkeypatch.setattr("graphaudit.kernels.parallel.BLOCK", 16)
    with serving() as running:
        monkeypatch.setenv("GRAPHAUDIT_MIRROR", running.url)
        yield running


def offer(server, name):
    contents, labels = upstream.files_of(name)
    for spec, content in zip(registry.card(name).needed, contents, strict=True):
        server.files[unquote(download.mirror_location(spec.urls[0]).removeprefix(server.url))] = (
            content
        )
    return labels


@pytest.mark.parametrize("name", [name for name in LAYOUT_ONLY if name not in TESTED_SEPARATELY])
def test_each_entry(name, server, cli):
    labels = offer(server, name)
    assert cli("fetch", name).code == 0
    assert len(server.requests) == len(registry.card(name).needed)
    graph = graphaudit.load(name, offline=True)
    assert graph.labels.tolist() == labels.tolist()
    measures, expected = graphaudit.stats(graph), graphaudit.stats(EDGES, labels).measures
    assert {key: measures[key] for key in expected} == pytest.approx(expected)
    if graph.origin.directed:
        assert sorted(zip(*graph.edges.arcs()[:2], strict=True)) == sorted(map(tuple, EDGES))
    with_splits = ("roman-empire", "amazon-ratings", "questions", "ogbn", "wikics")
    assert (graph.splits.test[0].sum() if graph.splits else 0) == 5 * name.startswith(with_splits)


def serve(server, name, *contents):
    for spec, content in zip(registry.card(name).files.values(), contents, strict=True):
        server.files[download.mirror_location(spec.urls[0]).removeprefix(server.url)] = content


def test_the_fraud_graphs(server, cli):
    relations = ["rsr", "rtr", "rur"]
    serve(
        server, "yelpchi", upstream.zipped({"YelpChi.mat": upstream.fraud_mat(relations, LABELS)})
    )
    assert "3 relations" in cli("fetch", "yelpchi").out
    measures = {row.name: row.measures for row in graphaudit.relations("yelpchi")}
    assert measures == dict.fromkeys(relations, graphaudit.stats(EDGES, LABELS).measures)
    content = upstream.fraud_mat(["upu", "usu", "uvu"], np.resize(LABELS, 11_944))
    serve(server, "amazon-fraud", upstream.zipped({"Amazon.mat": content}))
    assert graphaudit.stats("amazon-fraud", relation="upu").unlabelled_nodes == 3305


def test_elliptic(server):
    serve(server, "elliptic", *upstream.elliptic())
    assert graphaudit.stats("elliptic").nodes == len(LABELS) and len(server.requests) == 2
    graph = graphaudit.load("elliptic")
    assert graph.labels.tolist() == [-1, *LABELS[1:]]
    assert np.array_equal(graph.features(), upstream.FEATURES)
    # Even nodes have step 34 and odd ones 35. Node 0 has no label.
    assert np.flatnonzero(graph.splits.train[0]).tolist() == list(range(2, len(LABELS), 2))
    assert np.flatnonzero(graph.splits.test[0]).tolist() == list(range(1, len(LABELS), 2))
    assert not graph.splits.validation.any()


def test_ogbn_mag_against_ogbs_reader(server, ogb):
    from ogb.io.read_graph_raw import read_csv_heterograph_raw

    serve(server, "ogbn-mag", content := upstream.zipped(upstream.ogb_mag()))
    zipfile.ZipFile(io.BytesIO(content)).extractall()
    (theirs,), graph = (
        read_csv_heterograph_raw("mag/raw"),
        graphaudit.load("ogbn-mag", node_time_col="node_year"),
    )
    assert list(graph.relations) == ["writes", "cites", "writes,affiliated_with"]
    writes = theirs["edge_index_dict"]["author", "writes", "paper"][::-1]
    assert (
        graphaudit.stats(graph, relation="writes").measures
        == graphaudit.stats(writes, LABELS, via="x").measures
    )
    assert np.array_equal(graph.features(), theirs["node_feat_dict"]["paper"])
    assert (
        graph.splits.test.sum() == 5 and graph.task.times.values.tolist() == upstream.YEARS.tolist()
    )


@pytest.mark.parametrize("given", ["archive.zip", "folder"])
def test_twitter_hate_is_placed_by_hand(given, server, cli):
    assert cli("stats", "twitter-hate").refused(
        "kaggle.com", "users.edges", "fetch twitter-hate --from"
    )
    Path("archive.zip").write_bytes(upstream.zipped(upstream.twitter_hate()))
    shutil.unpack_archive("archive.zip", "folder")
    assert cli("fetch", "twitter-hate", "--from", given).code == 0
    assert graphaudit.stats("twitter-hate").measures == pytest.approx(
        graphaudit.stats(EDGES, LABELS).measures
    )


def test_a_vanished_file_says_what_to_get(server, cli):
    assert cli("fetch", "wiki").refused("HTTP 404", "wiki_views2M.pt", "--from PATH")


def test_features_are_fetched_only_when_read(server):
    offer(server, "flickr")
    graph = graphaudit.load("flickr")
    assert len(server.requests) == 2
    assert (
        graphaudit.stats(graph, full=True).undefined["feature_similarity"]
        == "the features could not be fetched"
    )
    server.files[server.requests[-1][0]] = upstream.saved(np.save, upstream.FEATURES)
    assert np.array_equal(graphaudit.load("flickr").features(), upstream.FEATURES)


def test_an_archive_is_never_extracted(server):
    members = upstream.ogb_members("arxiv") | {
        "../../escaped.txt": b"x",
        "arxiv/../../escaped.txt": b"x",
    }
    server.files["/snap.stanford.edu/ogb/data/nodeproppred/arxiv.zip"] = upstream.zipped(members)
    assert graphaudit.stats("ogbn-arxiv").nodes == graphaudit.stats("arxiv-year").nodes == NODES
    assert not list(cache.home().parent.rglob("escaped.txt")) and len(server.requests) == 1


def test_the_prepared_copy_is_mapped_and_rebuilt_when_stale(server, monkeypatch):
    def is_mapped():
        return isinstance(graphaudit.load("questions").edges.keys.base, np.memmap)

    offer(server, "questions")
    assert [is_mapped(), is_mapped()] == [False, True]
    monkeypatch.setattr(prepared, "FORMAT", prepared.FORMAT + 1)
    assert [is_mapped(), is_mapped()] == [False, True]
    (keys,) = cache.home().rglob("keys.npy")
    keys.write_bytes(keys.read_bytes()[:200])
    assert [is_mapped(), is_mapped()] == [False, True]
    source = next(cache.home().rglob("questions.npz"))
    source.write_bytes(upstream.saved(np.savez, edges=EDGES, node_labels=1 - LABELS))
    assert graphaudit.load("questions").labels.tolist() == (1 - LABELS).tolist()


def test_a_flipped_bit_in_the_prepared_copy_is_detected_and_repaired(server):
    def facts():
        graph = graphaudit.load("questions")
        arrays = [graph.ids, graph.labels, graph.edges.keys, *vars(graph.splits).values()]
        return [array.tolist() for array in arrays], graph.classes, graph.edges.counts, graph.origin

    offer(server, "questions")
    sound = facts()
    for path in sorted(cache.home().glob("prepared/questions/*/*")):
        content = path.read_bytes()
        for offset in (3, len(content) // 2, len(content) - 1):
            damaged = bytearray(content)
            damaged[offset] ^= 1
            path.write_bytes(damaged)
            assert facts() == sound
            assert path.read_bytes() == content


@pytest.mark.parametrize("hashed", [True, False])
def test_a_prepared_copy_does_not_hide_a_damaged_file_from_fetch(server, cli, monkeypatch, hashed):
    offer(server, "questions")
    card = registry.card("questions")
    if hashed:
        sha256 = hashlib.sha256(*server.files.values()).hexdigest()
        card = replace(card, files={"edges": replace(card.files["edges"], sha256=sha256)})
    monkeypatch.setattr(registry, "find", lambda name: card)
    assert cli("fetch", "questions").code == 0
    corrupt_silently(next(cache.home().rglob("questions.npz")), monkeypatch)
    assert cli("fetch", "questions", "--offline").code == (1 if hashed else 2)
    assert cli("fetch", "questions").code == 0 and len(server.requests) == 2


def test_an_npz_inside_a_zip_is_inflated_once(server, monkeypatch):
    inflated = Counter()
    read = zipfile.ZipExtFile.read

    def counted(self, *arguments):
        data = read(self, *arguments)
        inflated[self.name] += len(data)
        return data

    offer(server, "ogbn-papers100M")
    with zipfile.ZipFile(io.BytesIO(*server.files.values())) as archive:
        sizes = {i.filename: i.file_size for i in archive.infolist() if i.filename.endswith("npz")}
    monkeypatch.setattr(zipfile.ZipExtFile, "read", counted)
    assert np.array_equal(graphaudit.load("ogbn-papers100M").features(), upstream.FEATURES)
    assert {name: inflated[name] for name in sizes} == sizes


def test_an_npz_inside_a_gzip_file():
    content = upstream.saved(np.savez, edges=EDGES, labels=LABELS)
    Path("g.npz.gz").write_bytes(gzip.compress(content))
    assert graphaudit.stats("g.npz.gz").edges == len(EDGES)


def test_options_bypass_the_prepared_copy(server):
    offer(server, "twitch-gamers")
    assert [
        graphaudit.stats("twitch-gamers", label_col=column).classes
        for column in (None, "language", None)
    ] == [2, 1, 2]


def unpacked_for_ogb(name, folder):
    """The folder in which ogb looks for a dataset, as its own download would leave it."""
    Path("a.zip").write_bytes(upstream.zipped(upstream.ogb_members(folder)))
    shutil.unpack_archive("a.zip", ".")
    Path(folder, "processed").mkdir()
    return Path(folder).rename(name.replace("-", "_"))


@pytest.fixture
def ogb(monkeypatch):
    monkeypatch.setitem(sys.modules, "outdated", None)  # or ogb asks the package index
    return pytest.importorskip("ogb.nodeproppred")


@pytest.mark.parametrize(
    ("name", "folder"), [("ogbn-products", "products"), ("ogbn-proteins", "proteins")]
)
def test_ogbs_undirected_layouts_before_and_after_its_loader(name, folder, ogb):
    place = unpacked_for_ogb(name, folder)
    column = "species" if folder == "proteins" else None
    before = graphaudit.load(place, label_col=column)
    dataset = ogb.NodePropPredDataset(name, root=".")  # it renames species.csv.gz
    assert dataset.meta_info["download_name"] == folder
    assert dataset.get_idx_split()["test"].tolist() == upstream.PARTS["test"].tolist()
    labels = dataset.graph["node_species"] if column else dataset.labels
    theirs = graphaudit.stats(dataset.graph["edge_index"], labels.ravel()).measures
    for ours in (before, graphaudit.load(place, label_col=column)):
        assert graphaudit.stats(ours).measures == pytest.approx(theirs)


@pytest.mark.parametrize(
    ("name", "folder"), [("ogbn-arxiv", "arxiv"), ("ogbn-papers100M", "papers100M-bin")]
)
def test_our_ogb_reader_against_ogbs(name, folder, ogb):
    ours = graphaudit.load(unpacked_for_ogb(name, folder))
    dataset = ogb.NodePropPredDataset(name, root=".")
    assert sorted(zip(*ours.edges.arcs()[:2], strict=True)) == sorted(
        map(tuple, dataset.graph["edge_index"].T)
    )
    assert ours.labels.tolist() == np.nan_to_num(dataset.labels.ravel(), nan=-1).tolist()
    assert np.array_equal(ours.features(), dataset.graph["node_feat"])
    assert (
        ours.splits.validation[0].nonzero()[0].tolist() == dataset.get_idx_split()["valid"].tolist()
    )
    assert graphaudit.stats(dataset).figures == graphaudit.stats(ours).figures


def test_ogb_names_open_the_rest_of_its_catalogue(server, cli):
    if find_spec("ogb") is None:
        pytest.skip("the ogb extra is not installed")
    server.files["/snap.stanford.edu/ogb/data/nodeproppred/proteins.zip"] = upstream.zipped(
        upstream.ogb_members("proteins")
    )
    assert cli("stats", "ogb:ogbn-proteins").out.startswith(
        "ogbn-proteins: 20 nodes, 60 edges, 112 labels"
    )
    for column in ("species", "node_species"):
        outcome = cli("stats", "ogb:ogbn-proteins", "--label-col", column, "--format", "json")
        assert outcome.json["classes"] == 8
    assert graphaudit.stats("ogb:ogbn-proteins", LABELS).classes == 2
    assert cli("stats", "ogb:protein").refused("did you mean ogbn-proteins")


def test_our_planetoid_reader_against_pygs(mirror, monkeypatch, tmp_path):
    pytest.importorskip("torch_geometric")
    files = next(mirror.glob("*/kimiyoung/planetoid/*/data"))
    shutil.copytree(files, "mirror/github.com/kimiyoung/planetoid/raw/master/data")
    ours = graphaudit.load("cora-planetoid")
    ours_features, from_glob = ours.features().toarray(), graphaudit.load(f"{files}/ind.cora.*")
    monkeypatch.setenv("GRAPHAUDIT_MIRROR", str(tmp_path / "mirror"))
    theirs = graphaudit.load("pyg:Planetoid/Cora")
    for graph in (ours, from_glob):
        assert np.array_equal(graph.edges.keys, theirs.edges.keys) and np.array_equal(
            graph.labels, theirs.labels
        )
        assert all(
            np.array_equal(masks, vars(theirs.splits)[part])
            for part, masks in vars(graph.splits).items()
        )
    assert np.array_equal(ours_features, theirs.features())


def test_pyg_names(server, cli):
    pytest.importorskip("torch_geometric")
    assert cli("stats", "pyg:KarateClub", "--format", "json").json["edges"] == 78
    assert cli("stats", "pyg:Planetiod/Cora").refused("did you mean Planetoid")
    assert cli("stats", "pyg:HeterophilousGraphDataset/questions", "--offline").refused(
        "not in the cache"
    )
    assert server.requests == []
    server.files["/github.com/yandex-research/heterophilous-graphs/raw/main/data/questions.npz"] = (
        upstream.files_of("questions")[0][0]
    )
    for _ in range(2):
        assert cli("stats", "pyg:HeterophilousGraphDataset/questions", "--format", "json").json[
            "edges"
        ] == len(EDGES)


@pytest.mark.parametrize("name", registry.suite("graphland"))
def test_graphland_against_pygs_reader(server, name):
    serve(server, name, content := upstream.zipped(upstream.graphland(name)))
    graph = graphaudit.load(name)
    features = graph.features.read()
    categorical = [column.name for column in features.raw.columns if column.kind == "category"]
    assert categorical == ["kind"] and len(graph.splits.test) == 3
    assert bool(graph.classes) == (registry.card(name).options.label_type == "classes")
    theirs = pytest.importorskip("torch_geometric.datasets.graphland").GraphLandDataset
    assert (theirs.GRAPHLAND_DATASETS[name] == "regression") == (not graph.classes)
    zipfile.ZipFile(io.BytesIO(content)).extractall()
    raw = theirs._get_raw_data(SimpleNamespace(raw_dir=".", name=name, split="RH"))
    assert np.array_equal(graph.labels < 0, np.isnan(raw["targets"]))
    assert np.array_equal(graph.splits.test[0], raw["masks"]["test"])
    assert np.array_equal(features.matrix[:, :1], raw["num_features"])
    assert sorted(zip(*graph.edges.arcs()[:2], strict=True)) == sorted(map(tuple, raw["edges"]))
