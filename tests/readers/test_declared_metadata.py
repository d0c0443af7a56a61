"""What pandas, KONECT, Pajek, GraphML, GEXF and JSON graphs declare about their contents."""

import json
import random
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import graphaudit
from graphaudit.errors import AmbiguousError, InputError
from graphaudit.options import ReadOptions
from graphaudit.pipeline import read_dataset
from graphaudit.readers.files import local_file
from graphaudit.readers.formats.columnar import columnar_table
from graphaudit.sources.resolving import resolve

TEAMS = list("aaabbb")
LIKES = [(1, 2), (2, 3), (4, 5), (5, 6)]
DISLIKES = [(1, 4), (2, 5), (3, 6)]


def write(files):
    Path("g").mkdir(exist_ok=True)
    for name, text in files.items():
        Path("g", name).write_text(text)
    return "g" if len(files) > 1 else f"g/{name}"


def lines(rows, prefix=""):
    return "".join(prefix + " ".join(map(str, np.atleast_1d(row))) + "\n" for row in rows)


def h_edge(source, **options):
    return graphaudit.stats(source, **options).to_dict()["measures"]["h_edge"]


def edge_rows(source, **options):
    dataset = read_dataset(resolve(source, {}, ReadOptions.parse(options)))
    (edges,) = dataset.edges.values()
    return list(
        zip(
            *(edges.table.read(column).tolist() for column in (edges.source, edges.target)),
            strict=True,
        )
    )


# pandas


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
@pytest.mark.parametrize("suffix", ["parquet", "feather"])
@pytest.mark.parametrize(
    "index", [pd.RangeIndex(5, -1, -1), pd.RangeIndex(1001, 1019, 3, name="user")], ids=repr
)
def test_a_range_index_holds_the_ids(index, suffix, engine):
    edges = pd.DataFrame(index.to_numpy()[[[0, 1], [2, 3], [3, 4], [4, 5]]], columns=["src", "dst"])
    getattr(edges, f"to_{suffix}")(f"edges.{suffix}")
    labels = pd.DataFrame({"label": list("aabbbb")}, index)
    getattr(labels, f"to_{suffix}")(f"labels.{suffix}")
    assert h_edge(f"edges.{suffix}", labels=f"labels.{suffix}", engine=engine) == 1
    assert h_edge(edges, labels=pa.Table.from_pandas(labels)) == 1


def columns_of(*parts):
    for number, part in enumerate(parts):
        parquet.write_table(pa.table(part), f"{number}.parquet")
    files = {f"{n}.parquet": local_file(Path(f"{n}.parquet")) for n in range(len(parts))}
    table = columnar_table("parts", files, parquet=True)
    return table.stored(range(len(table.columns))).to_pydict()


def test_the_range_index_of_several_parts():
    frame = pd.DataFrame({"x": range(4)}, pd.RangeIndex(10, 18, 2, name="id"))
    expected = {"x": [0, 1, 2, 3], "id": [10, 12, 14, 16]}
    whole, stored = pa.table(frame), frame.set_axis(pd.Index(expected["id"], name="id"))
    assert columns_of(frame[:1], frame[1:1], frame[1:]) == expected
    assert columns_of(whole[:2], whole[2:]) == expected
    assert columns_of(frame[:2], stored[2:]) == columns_of(stored[:2], frame[2:]) == expected
    assert columns_of(whole[:2]) == {"x": [0, 1]}  # outdated, as pandas also finds
    plain = frame.reset_index(drop=True)
    assert list(columns_of(plain, plain)) == list(columns_of(plain[:2], plain[2:])) == ["x"]


def test_features_and_splits_are_joined_by_their_range_index():
    write({"edges.csv": "src,dst\n1,2\n2,3\n", "labels.csv": "id,label\n1,a\n2,a\n3,b\n"})
    index = pd.RangeIndex(3, 0, -1)
    pd.DataFrame({"size": [3.5, 2.5, 1.5]}, index).to_parquet("g/features.parquet")
    pd.DataFrame({"split": ["test", "valid", "train"]}, index).to_parquet("g/splits.parquet")
    graph = graphaudit.load("g")
    assert graph.ids.tolist() == [1, 2, 3]
    assert np.argsort(graph.features()[:, 0]).tolist() == [0, 1, 2]
    assert graph.splits.train.tolist() == [[True, False, False]]


# KONECT

RATINGS = [(1, 1), (1, 2), (2, 3), (2, 4), (3, 1), (3, 2), (4, 3), (4, 4)]  # users, then films


def test_konect_labels_belong_to_the_type_that_their_file_names():
    out = {"out.g": "% bip unweighted\n" + lines(RATINGS), "ent.g.film.genre": "a\na\nb\nb\n"}
    with pytest.raises(AmbiguousError, match="left nodes"):
        h_edge(write(out))
    assert h_edge("g", source_col="2", target_col="1") == 1
    write({"meta.g": "entity-names: user, film\n"})
    assert h_edge("g") == h_edge("g/out.g", labels="g/ent.g.film.genre") == 1
    assert h_edge("g", node_type="user") == 0


def test_konect_labels_belong_to_the_side_with_as_many_nodes():
    out = "% bip unweighted\n% 6 3 4\n" + lines(RATINGS[:6])
    assert h_edge(write({"out.g": out, "ent.g": "a\na\nb\nb\n"})) == 1


def test_konect_entity_tables_have_their_header_in_a_comment():
    rows = lines((f'"{n}"', f'"May {n}, 2006"', f'"{team}"') for n, team in enumerate(TEAMS, 1))
    files = {
        "out.g": "% sym unweighted\n" + lines(LIKES),
        "ent.g": "%\n% ent dat.name dat.team\n" + rows,
    }
    assert h_edge(write(files), label_col="team") == 1


@pytest.mark.parametrize("structure", ["sym", "asym"])
@pytest.mark.parametrize("until", [None, 20])
def test_konect_events_give_the_graph_that_replaying_them_does(structure, until, small_blocks):
    rng = random.Random(0)
    events = [
        (*rng.sample(range(1, 7), 2), rng.choice(["+1", "-1"]), rng.randrange(30))
        for _ in range(150)
    ]
    key = frozenset if structure == "sym" else tuple
    expected = set()
    for *pair, sign, time in sorted(events, key=lambda event: event[3]):
        if until is None or time < until:
            (expected.add if sign == "+1" else expected.discard)(key(pair))
    source = write({"out.g": f"% {structure} dynamic\n" + lines(events), "ent.g": lines(TEAMS)})
    assert {
        key(map(int, row)) for row in edge_rows(source, **({"until": until} if until else {}))
    } == expected


def test_a_cites_file_leaves_the_header_of_the_labels_alone():
    labels = "team,paper\n" + "".join(f"{team},{n}\n" for n, team in enumerate(TEAMS, 1))
    write({"g.cites": lines(LIKES), "papers.csv": labels})
    assert h_edge("g/g.cites", labels="g/papers.csv", label_col="team") == 1


# Pajek

PARTITION = "*Partition team\n*Vertices 6\n1\n1\n1\n2\n2\n2\n"


def matrix(pairs):
    return lines([int((row, column) in pairs) for column in range(1, 7)] for row in range(1, 7))


@pytest.mark.parametrize(
    "links",
    [
        f'*Arcs :1 "likes"\n{lines(LIKES)}*Edges :2 "dislikes"\n{lines(DISLIKES)}',
        f'*Arcslist :1 "likes"\n{lines(LIKES)}*Edgeslist :2 "dislikes"\n{lines(DISLIKES)}',
        f'*Matrix :1 "likes"\n{matrix(LIKES)}*Matrix :2 "dislikes"\n{matrix(DISLIKES)}',
        '*Arcs :1 "likes"\n*Arcs :2 "dislikes"\n'
        f"*Arcs\n{lines(LIKES, '1: ')}{lines(DISLIKES, '2: ')}",
        f"*Arcs\n{lines(LIKES)}*Network dislikes.net\n*Vertices 6\n*Arcs\n{lines(DISLIKES)}",
    ],
    ids=["lines", "lists", "matrices", "prefixes", "networks"],
)
def test_pajek_relations(links):
    source = write({"g.paj": f"*Network likes\n*Vertices 6\n{links}{PARTITION}"})
    assert (h_edge(source, relation="likes"), h_edge(source, relation="dislikes")) == (1, 0)


def test_pajek_may_declare_many_relations():
    links = "".join(f"*Arcs :{n}\n{lines(LIKES if n == 50 else DISLIKES)}" for n in range(1, 51))
    assert h_edge(write({"g.paj": f"*Vertices 6\n{links}{PARTITION}"}), relation="50") == 1


def test_pajek_labels_of_one_mode_are_audited_by_shared_neighbours():
    network = "*Vertices 7 3\n*Edges\n" + lines((user, 3 + film) for user, film in RATINGS[:6])
    films, users = "*Vertices 4\n1\n1\n2\n2\n", "*Vertices 7\n1\n2\n2\n0\n0\n0\n0\n"
    project = f"*Network n\n{network}*Partition genre\n{films}*Partition age\n{users}"
    write(
        {"g.paj": project, "g.net": network, "g.clu": films, "g.csv": "id,y\n4,a\n5,a\n6,b\n7,b\n"}
    )
    assert h_edge("g/g.paj", label_col="genre") == 1
    assert h_edge("g/g.paj", label_col="age") == 0
    assert h_edge("g/g.net", labels="g/g.clu") == h_edge("g/g.net", labels="g/g.csv") == 1


# Attributes


def attributed_graph():
    graph = nx.Graph()
    graph.add_nodes_from((f"v {n}", {"team": f"team {team}"}) for n, team in enumerate(TEAMS, 1))
    graph.add_edges_from(((f"v {a}", f"v {b}") for a, b in LIKES), year=2019, strength=3)
    graph.add_edges_from((f"v {a}", f"v {b}") for a, b in DISLIKES)
    return graph


@pytest.mark.filterwarnings("ignore:Edge attribute")
def test_pajek_attributes_as_networkx_writes_them():
    nx.write_pajek(attributed_graph(), "g.net")
    assert h_edge("g.net") == pytest.approx(4 / 7)


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml"])
def test_a_missing_attribute_is_one_only_as_a_weight(suffix):
    getattr(nx, f"write_{suffix}")(attributed_graph(), source := f"g.{suffix}")
    assert h_edge(source, time_col="year", until=2020) == 1
    assert h_edge(source, type_col="year", relation="(none)") == 0
    assert h_edge(source, weight_col="strength") == pytest.approx(12 / 15)


def gexf(edges):
    nodes = "".join(
        f'<node id="{n}" start="2000">'
        f'<attvalues><attvalue for="team" value="{team}"/></attvalues></node>'
        for n, team in enumerate(TEAMS, 1)
    )
    weight = '<attributes class="edge"><attribute id="weight" type="double"/></attributes>'
    graph = f"<graph>{weight}<nodes>{nodes}</nodes><edges>{edges}</edges></graph>"
    return write({"g.gexf": f"<gexf>{graph}</gexf>"})


def test_gexf_weights_that_change_follow_the_time_window():
    source = gexf(
        '<edge source="1" target="4" intervals="&lt;[2019, 2019]; [2020, 2024]&gt;"/>'
        '<edge source="1" target="2"><attvalues>'
        '<attvalue for="weight" value="1" start="2019" end="2020"/>'
        '<attvalue for="weight" value="9" start="2020" end="2024"/></attvalues></edge>'
    )
    assert h_edge(source) == 0.5
    with pytest.raises(InputError, match="changes over time"):
        h_edge(source, weight_col="weight")
    assert h_edge(source, weight_col="weight", time_col="start", until=2020) == 0.5
    assert h_edge(source, weight_col="weight", time_col="start", since=2020) == pytest.approx(0.9)


def test_gexf_kinds_and_timestamps_are_columns():
    source = gexf(
        '<edge source="1" target="2" kind="friend" timestamps="&lt;[2019-01-05, 2021-01-05]&gt;"/>'
        '<edge source="1" target="4" kind="rival" timestamp="2020-03-20"/>'
    )
    assert h_edge(source, type_col="kind", relation="rival") == 0
    assert h_edge(source, time_col="timestamp", since="2021-01-01") == 1


@pytest.mark.parametrize(
    ("options", "rows"), [({"type": "undirected"}, 2), ({"type": "mixed"}, 3), ({}, 3)]
)
def test_graphology_declares_directions(options, rows):
    nodes = [{"key": f"v{n}", "attributes": {"team": team}} for n, team in enumerate(TEAMS)]
    edges = [{"source": "v0", "target": "v1"}, {"source": "v0", "target": "v4", "undirected": True}]
    source = write({"g.json": json.dumps({"options": options, "nodes": nodes, "edges": edges})})
    assert len(edge_rows(source)) == rows


def test_a_bare_array_of_cytoscape_elements():
    elements = [{"data": {"id": n, "team": team}} for n, team in enumerate(TEAMS, 1)]
    elements += [{"data": {"source": a, "target": b}} for a, b in LIKES + DISLIKES]
    assert h_edge(write({"g.json": json.dumps(elements)})) == pytest.approx(4 / 7)
