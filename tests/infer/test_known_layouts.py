"""Each known layout returns a Card for its own files, and None for any others."""

import json
from pathlib import Path

import pytest

from graphaudit.infer import cards, folders, layouts
from graphaudit.infer.assembly import make_card
from graphaudit.infer.located import Located
from graphaudit.infer.structure import Conventions
from graphaudit.options import ReadOptions
from graphaudit.readers.inputs import Input
from graphaudit.sources.locating import locate
from graphaudit.sources.resolving import resolve

EDGES = "1 2\n2 3\n3 1\n4 1\n"
LABELS = "a\nb\na\nb\na\n"  # the fifth node has no edge, so only a convention gives the first id
GRAPH = {"nodes": [{"id": 1}, {"id": 2}], "links": [{"source": 1, "target": 2}]}
FOLDERS = {
    "linqs": {"g.cites": EDGES, "g.content": "1 0 1 a\n2 1 1 b\n3 0 0 a\n4 1 0 b\n"},
    "geom_gcn": {
        "out1_graph_edges.txt": "node_id\tnode_id\n0\t1\n",
        "out1_node_feature_label.txt": "node_id\tfeature\tlabel\n0\t0,1\t0\n1\t1,1\t1\n",
    },
    "konect": {"out.g": "% sym unweighted\n" + EDGES, "ent.g": LABELS},
    "tudataset": {"G_A.txt": EDGES, "G_node_labels.txt": LABELS},
    "graphsage": {"g-G.json": json.dumps(GRAPH), "g-class_map.json": '{"1": 0, "2": 1}'},
    "graphland": {
        "info.yaml": "target_name: team\n",
        "edgelist.csv": "source,target\n0,1\n",
        "targets.csv": "node_id,team,age\n0,a,30\n1,b,40\n",
    },
}


def located_files(contents, folder="data"):
    Path(folder).mkdir(parents=True)
    for name, text in contents.items():
        Path(folder, name).write_text(text)
    return locate(resolve("data", {}, ReadOptions()))


def layouts_with_a_card(files):
    return {
        layout.__name__
        for located in folders.search(Located.of(files, ReadOptions()))
        for layout in layouts.LAYOUTS
        if layout(located) is not None
    }


@pytest.mark.parametrize("name", FOLDERS)
def test_only_its_own_layout_describes_a_folder(name, monkeypatch):
    files, answers = located_files(FOLDERS[name]), []

    def recording(located):
        answers.extend(layout.__name__ for layout in layouts.LAYOUTS if layout(located))

    monkeypatch.setattr(cards, "LAYOUTS", (recording, *layouts.LAYOUTS))
    card = cards.infer(files, ReadOptions())
    assert answers == [name]
    assert card.nodes.first_id == (name in ("konect", "tudataset"))


def test_no_layout_describes_ordinary_tables():
    contents = {"edges.csv": "src,dst\n0,1\n", "labels.csv": "id,label\n0,a\n1,b\n"}
    assert layouts_with_a_card(located_files(contents)) == set()


def test_a_new_layout_gets_subfolders_splits_and_unused_files(monkeypatch):
    def reversed_links(located):
        links, kinds = map(located.graph_files.find, ("links.dat", "kinds.dat"))
        if not (links and kinds):
            return None
        located = located.with_roles({"edges": Input(links), "labels": Input(kinds)})
        return make_card(located, Conventions(column_options={"source_col": "2"}))

    monkeypatch.setattr(cards, "LAYOUTS", (reversed_links,))
    contents = {
        "links.dat": EDGES,
        "kinds.dat": "1 a\n2 b\n3 a\n4 b\n",
        "splits.csv": "id,split\n1,train\n2,test\n",
        "notes.md": "By hand.\n",
    }
    card = cards.infer(located_files(contents, "data/raw"), ReadOptions())
    assert card.edges["edges"].source == 1
    assert card.origin.files["splits"] == "data/raw/splits.csv"
    assert card.origin.passed_over == ("raw/notes.md",)


@pytest.mark.parametrize("stray", ["notes_A.txt", "drawing-G.json"])
def test_a_stray_file_of_another_layout_leaves_konect_bipartite(stray):
    contents = {"out.g": "% bip unweighted\n" + EDGES, "ent.g": LABELS, stray: "{}\n"}
    card = cards.infer(located_files(contents), ReadOptions())
    (edges,) = card.edges.values()
    assert edges.source_type != edges.target_type
    assert card.nodes.first_id == 1
    assert card.origin.passed_over == (stray,)
