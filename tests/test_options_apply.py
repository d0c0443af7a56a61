"""Every shared option is applied or refused, on every kind of source."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

import graphaudit
from graphaudit.errors import GraphAuditError, UsageError
from graphaudit.options import Options
from graphaudit.readers.formats import matlab

NODES = 24
PAIRS = [(node, (node + step) % NODES) for step in (1, 3, 8) for node in range(NODES)]
EDGES = pd.DataFrame(PAIRS, columns=["src", "dst"]).assign(
    amount=np.arange(len(PAIRS)) % 7 + 1.5,
    day=np.arange(len(PAIRS)) % 5 + 100,
    kind=["pays", "calls"] * (len(PAIRS) // 2),
)
USERS = pd.DataFrame({"id": range(NODES), "label": np.arange(NODES) // 8}).assign(
    team=np.arange(NODES) % 2 + 50, joined=np.arange(NODES) % 4 + 100
)
LOGINS = pd.DataFrame({"user_id": range(NODES), "device_id": np.arange(NODES) % 5 + 900})
MATRIX = sparse.csr_array((EDGES.amount, (EDGES.src, EDGES.dst)), (NODES, NODES))
ARRAYS = {
    "edge_index": np.array(PAIRS).T,
    "amount": EDGES.amount.to_numpy(copy=True),
    "day": EDGES.day.to_numpy(copy=True),
    "y": USERS.label.to_numpy(copy=True),
    "team": USERS.team.to_numpy(copy=True),
    "joined": USERS.joined.to_numpy(copy=True),
}


def tables(suffix, folder="."):
    Path(folder).mkdir(exist_ok=True)
    paths = f"{folder}/edges.{suffix}", f"{folder}/nodes.{suffix}"
    for frame, path in zip((EDGES, USERS), paths, strict=True):
        getattr(frame, f"to_{suffix}")(path, index=False)
    return paths


def folder():
    tables("csv", "shop")
    return "shop", None


def fill(database):
    user = "INTEGER REFERENCES users(id)"
    for name, frame, columns in (
        ("users", USERS, "id INTEGER PRIMARY KEY, label INTEGER, team INTEGER, joined INTEGER"),
        ("pays", EDGES, f"src {user}, dst {user}, amount DOUBLE, day INTEGER, kind TEXT"),
        ("logins", LOGINS, f"user_id {user}, device_id INTEGER"),
    ):
        database.execute(f"CREATE TABLE {name} ({columns})")
        rows = ", ".join(map(str, frame.itertuples(index=False, name=None)))
        database.execute(f"INSERT INTO {name} VALUES {rows}")
    database.commit()


def sqlite():
    with closing(sqlite3.connect("shop.sqlite")) as database:
        fill(database)
    return "shop.sqlite", None


def duckdb():
    with closing(pytest.importorskip("duckdb").connect("shop.duckdb")) as database:
        fill(database)
    return "shop.duckdb", None


def xlsx():
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter("shop.xlsx") as book:
        EDGES.to_excel(book, sheet_name="edges", index=False)
        USERS.to_excel(book, sheet_name="nodes", index=False)
    return "shop.xlsx", None


def npz():
    np.savez("shop.npz", **ARRAYS)
    return "shop.npz", None


def mat():
    columns = {"label": ARRAYS["y"], "team": ARRAYS["team"], "age": np.arange(NODES) % 7}
    io.savemat("shop.mat", {"A": MATRIX, **columns})
    return "shop.mat", None


def mat_with_relations():
    io.savemat("shop.mat", {"net_pays": MATRIX, "net_back": MATRIX.T, "label": ARRAYS["y"]})
    return "shop.mat", None


def mtx():
    io.mmwrite("shop.mtx", MATRIX)
    np.save("y.npy", ARRAYS["y"])
    return "shop.mtx", "y.npy"


def network():
    nx = pytest.importorskip("networkx")
    graph = nx.from_pandas_edgelist(EDGES, "src", "dst", True, nx.DiGraph)
    attributes = USERS.rename(columns={"label": "category"}).set_index("id").to_dict("index")
    nx.set_node_attributes(graph, attributes)
    return graph, None


def network_file(writer, path):
    getattr(pytest.importorskip("networkx"), writer)(network()[0], path)
    return path, None


def node_link():
    links = EDGES.rename(columns={"src": "source", "dst": "target"}).to_dict("records")
    Path("shop.json").write_text(json.dumps({"nodes": USERS.to_dict("records"), "links": links}))
    return "shop.json", None


def pajek():
    arcs = [f"{row.src + 1} {row.dst + 1} {row.amount}" for row in EDGES.itertuples()]
    Path("shop.net").write_text("\n".join([f"*Vertices {NODES}", "*Arcs", *arcs, ""]))
    np.save("y.npy", ARRAYS["y"])
    return "shop.net", "y.npy"


def card(text="edges: edges.csv"):
    tables("csv")
    LOGINS.to_csv("logins.csv", index=False)
    Path("shop.yaml").write_text(f"labels: nodes.csv\n{text}\n")
    return "shop.yaml", None


RELATIONS = """node_type: user
relations:
  pays: {edges: edges.csv, source_col: src, target_col: dst}
  logins: {edges: logins.csv, from: user, to: device}"""


def ogb():
    Path("ogb/raw").mkdir(parents=True)
    files = {"edge": PAIRS, "node-label": ARRAYS["y"], "num-node-list": [NODES]}
    for stem, values in (files | {"team": ARRAYS["team"]}).items():
        np.savetxt(f"ogb/raw/{stem}.csv", values, "%d", ",")
    return "ogb", None


def pyg(*, hetero):
    data, torch = pytest.importorskip("torch_geometric.data"), pytest.importorskip("torch")
    tensors = {key: torch.tensor(values) for key, values in ARRAYS.items()}
    if not hetero:
        return data.Data(**tensors), None
    graph = data.HeteroData()
    for key, tensor in tensors.items():
        graph["user" if len(tensor) == NODES else ("user", "pays", "user")][key] = tensor
    graph["user", "logins", "device"].edge_index = torch.tensor(LOGINS.to_numpy().T)
    return graph, None


SOURCES = {
    "csv": lambda: tables("csv"),
    "folder": folder,
    "parquet": lambda: tables("parquet"),
    "sqlite": sqlite,
    "duckdb": duckdb,
    "xlsx": xlsx,
    "npz": npz,
    "mat": mat,
    "mat with relations": mat_with_relations,
    "mtx": mtx,
    "graphml": lambda: network_file("write_graphml", "shop.graphml"),
    "gml": lambda: network_file("write_gml", "shop.gml"),
    "json": node_link,
    "pajek": pajek,
    "card": card,
    "card with relations": lambda: card(RELATIONS),
    "benchmark": lambda: ("texas", None),
    "planetoid": lambda: ("cora", None),
    "ogb": ogb,
    "arrays": lambda: (np.array(PAIRS), ARRAYS["y"]),
    "frames": lambda: (EDGES, USERS),
    "networkx": network,
    "pyg": lambda: pyg(hetero=False),
    "heterodata": lambda: pyg(hetero=True),
    "loaded": lambda: (graphaudit.load(EDGES, USERS), None),
}
SLOW = {"benchmark", "planetoid", "pyg", "heterodata", "sqlite", "duckdb", "xlsx"}
TEXT = {"csv", "folder", "xlsx", "card", "card with relations", "benchmark"}
MATRICES = {"mat", "mat with relations", "mtx"}  # any name selects a matrix's values

# A value that changes the result wherever it applies, with the options that it builds on.
CHANGING = {
    "features": (np.ones((NODES, 7)), {}),
    "splits": ({"train": [1, 2], "test": [4]}, {}),
    "split": (2, {}),
    "name": ("renamed", {}),
    "header": ("none", {}),
    "source_col": ("2", {}),
    "target_col": ("1", {}),
    "weight_col": ("Amount", {}),
    "id_col": ("Team", {}),
    "label_col": ("Team", {}),
    "feature_cols": ("Team", {}),
    "ignore_cols": ("Joined", {}),
    "text_cols": ("Team", {"feature_cols": "team"}),
    "category_cols": ("Team", {"feature_cols": "team"}),
    "missing": (1, {}),
    "label_type": ("quantity", {}),
    "bins": (2, {}),
    "first_id": (1, {}),
    "skip_id": (2, {}),
    "directed": (False, {"directed": True}),
    "relation": ("logins", {}),
    "via": ("device", {}),
    "type_col": ("Kind", {}),
    "node_type": ("person", {"via": "device"}),
    "projection": ("pairs", {}),
    "time_col": ("Day", {}),
    "node_time_col": ("Joined", {}),
    "since": (102, {"time_col": "day"}),
    "until": (102, {"time_col": "day"}),
}
# A value that has nothing to do on clean local data, and the sources that cannot take it.
IDLE = {
    "offline": (True, set()),
    "literal_quotes": (True, SOURCES.keys() - TEXT),
    "label_case": ("fold", {"loaded"}),
    "id_case": ("keep", {"loaded"}),
    "exact_ids": (True, {"loaded"}),
}
ENGINE_OPTIONS = {"engine", "memory_limit", "master"}  # they do not depend on the source


def test_every_option_has_an_entry():
    assert sorted([*CHANGING, *IDLE, *ENGINE_OPTIONS]) == sorted(Options.__annotations__)


def outcome(source, labels, **options):
    """All that an option can change in a graph; None if the options are refused."""
    try:
        graph = graphaudit.load(source, labels, **options)
        features = graph.features and graph.features().shape
    except GraphAuditError as error:
        assert error.hint
        return None
    facts = [graph.name, graph.origin.directed, graph.classes, graph.labels.tolist(), features]
    facts += [graph.splits and graph.splits.train.tolist(), graph.task.times is None]
    for part in graph.each_relation():
        links = part.relation
        weights = None if links.weights is None else links.weights.tolist()
        facts += [part.origin.route, type(links), links.keys.tolist(), weights]
        facts += [links.dated is None, part.names(np.arange(2))]
    return facts


@pytest.fixture(
    params=[pytest.param(kind, marks=[pytest.mark.slow] * (kind in SLOW)) for kind in SOURCES]
)
def kind(request):
    if request.param in ("benchmark", "planetoid"):
        request.getfixturevalue("mirror")
    return request.param


@pytest.fixture
def one_matlab_process(monkeypatch):
    """Each read of a .mat file starts a process, so its content is kept for the whole test."""
    load, contents = matlab._load_in_subprocess, {}

    def load_once(file, keys):
        if file.name not in contents:
            contents[file.name] = load(file, keys)
        return contents[file.name]

    monkeypatch.setattr(matlab, "_load_in_subprocess", load_once)


def test_every_option_is_applied_or_refused(kind, one_matlab_process):
    source, labels = SOURCES[kind]()
    plain, wrong = outcome(source, labels), []
    assert plain is not None
    for key, (value, others) in CHANGING.items():
        before = outcome(source, labels, **others) if others else plain
        after = outcome(source, labels, **(others | {key: value}))
        if after is not None and after == before:
            wrong.append(f"{key} is ignored")
        is_column = key.endswith(("_col", "_cols")) and not (
            key == "weight_col" and kind in MATRICES
        )
        if is_column and outcome(source, labels, **(others | {key: "nonsense"})) is not None:
            wrong.append(f"{key} may name nothing")
    for key, (value, refusing) in IDLE.items():
        if (outcome(source, labels, **{key: value}) is None) != (kind in refusing):
            wrong.append(f"{key} is {'ignored' if kind in refusing else 'refused'}")
    assert wrong == []


def weighted_h_edge():
    is_alike = EDGES.src // 8 == EDGES.dst // 8
    return EDGES.amount[is_alike].sum() / EDGES.amount.sum()


@pytest.mark.parametrize("spelling", ["amount", "Amount", "AMOUNT ", 3])
@pytest.mark.parametrize("source", ["sqlite", "card with relations"])
def test_a_weight_column_of_a_relation_is_matched_as_usual(source, spelling):
    result = graphaudit.stats(*SOURCES[source](), weight_col=spelling)
    assert result.weighted and result.h_edge == pytest.approx(weighted_h_edge())
    assert result.origin.columns["weight"] == "amount"


def test_a_weight_column_that_the_chosen_relation_lacks_is_refused(cli):
    database, _ = sqlite()
    assert cli("stats", database, "--weight-col", "amuont").refused("'amuont'", "mean amount?")
    on_logins = cli("stats", database, "--weight-col", "amount", "--relation", "logins")
    assert on_logins.refused("--weight-col 'amount' does not apply")
    assert cli("relations", database, "--weight-col", "amount").code == 0


def test_the_command_line_overrules_a_relations_own_weight():
    source, _ = card(RELATIONS.replace("dst}", "dst, weight_col: day}"))
    assert graphaudit.stats(source, weight_col="amount").h_edge == pytest.approx(weighted_h_edge())
    assert graphaudit.stats(source).h_edge != pytest.approx(weighted_h_edge())


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("parquet", {"header": "both"}),
        ("csv", {"first_id": 0}),
        ("csv", {"category_cols": "team"}),
        ("csv", {"feature_cols": "team", "category_cols": "nonsense"}),
        ("arrays", {"features": np.ones((NODES, 2)), "category_cols": "1"}),
        ("frames", {"features": USERS[["id", "team"]], "category_cols": "nonsense"}),
        ("frames", {"projection": "members"}),
    ],
)
def test_stats_refuses_options_that_cannot_apply(source, options):
    with pytest.raises(GraphAuditError, match=r"does not apply|no column 'nonsense'"):
        graphaudit.stats(*SOURCES[source](), **options)


@pytest.mark.parametrize("options", [{"engine": "duckdb"}, {"master": "local[1]"}])
def test_load_refuses_an_engine_that_it_cannot_use(options):
    with pytest.raises(UsageError, match="load needs the memory engine"):
        graphaudit.load(EDGES, USERS, **options)


def test_synth_without_a_source_refuses_reading_options(cli):
    assert cli("synth", "in-out", "-o", "out", "--weight-col", "w").refused("--weight-col")


def test_bins_are_refused_for_label_sets():
    with pytest.raises(UsageError, match="--bins '2' does not apply"):
        graphaudit.stats(PAIRS, np.ones((NODES, 3), int), bins=2)


def test_an_option_need_only_apply_to_one_of_several_sources(cli):
    text, typed, arrays = folder()[0], sqlite()[0], npz()[0]
    for sources in ((text, typed), (typed, text)):
        table = cli("table", *sources, "--header", "both")
        assert table.code == 0 and "--header 'both' is not applied" in table.out
        difference = cli("diff", *sources, "--header", "both")
        assert difference.code == 0 and "--header 'both' is not applied" in difference.out
    for command in ("table", "diff"):
        assert cli(command, typed, arrays, "--header", "both").refused("--header", "not apply")


def test_a_stored_card_opens_with_an_option_that_never_applied(cli):
    source, _ = card(f"weight_col: amuont\n{RELATIONS}")
    lines = cli("stats", source).out.strip().splitlines()
    assert "The card's weight_col 'amuont' is not applied" in " ".join(lines[:3])


@pytest.mark.parametrize(
    "source", ["csv", "folder", "parquet", "sqlite", "npz", "mat", "mtx", "ogb"]
)
def test_a_written_card_has_only_options_that_apply(source):
    graphaudit.stats(*SOURCES[source]()).save_card("written.yaml")
    assert graphaudit.stats("written.yaml").origin.caveats == []
