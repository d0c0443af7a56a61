"""A graph named `shop (v2)` is not the relation `v2` of `shop`."""

import json
from pathlib import Path

import pytest
from support.graphs import PATH, PATH_LABELS, write_folder

FILE = Path("b.json")
COMPARE = "--baseline", FILE
UPDATE = *COMPARE, "--update-baseline"


def rewrite_without(*sections):
    content = json.loads(FILE.read_text())
    FILE.write_text(json.dumps({key: content[key] for key in content if key not in sections}))


def write_relations(*relations):
    write_folder("shop", PATH, PATH_LABELS)
    Path("links.csv").write_text("source,target\n0,1\n1,2\n2,3\n0,2\n1,3\n")
    Path("nodes.csv").write_text("id,label\n0,a\n1,a\n2,b\n3,b\n")
    stated = "".join(f"  {name}: {{edges: links.csv}}\n" for name in relations)
    Path("shop.yaml").write_text(f"name: shop\nlabels: nodes.csv\nrelations:\n{stated}")


@pytest.mark.parametrize(
    "absent", [(), ("owners",), ("owners", "fingerprints")], ids=["today", "42ea318", "18e01f0"]
)
def test_updating_one_graph_keeps_a_graph_with_a_similar_name(cli, absent):
    write_folder("shop", PATH, PATH_LABELS)
    write_folder("shop (v2)", [*PATH, (0, 3)], PATH_LABELS)
    assert cli("check", "shop", "shop (v2)", *UPDATE).code == 0
    rewrite_without(*absent)
    before = json.loads(FILE.read_text())["graphs"]
    assert cli("check", "shop", *COMPARE).code == 0
    assert cli("check", "shop", *UPDATE).code == 0
    assert json.loads(FILE.read_text())["graphs"] == before
    assert cli("check", "shop", "shop (v2)", *COMPARE).code == 0
    write_folder("shop (v2)", PATH, PATH_LABELS)
    assert "edges went from 4 to 3" in cli("check", "shop (v2)", *COMPARE).out


def test_a_relation_and_a_graph_with_the_same_display_name_both_have_entries(cli):
    write_relations("v1", "v2")
    write_folder("shop (v2)", PATH, PATH_LABELS)
    for source in ("shop.yaml", "shop (v2)", "shop.yaml"):
        assert cli("check", source, *UPDATE).code == 0
    assert len(json.loads(FILE.read_text())["graphs"]) == 3
    assert cli("check", "shop.yaml", "shop (v2)", *COMPARE).code == 0


@pytest.mark.parametrize("absent", [(), ("owners",)], ids=["today", "42ea318"])
def test_a_lost_relation_is_reported_until_it_is_accepted(cli, absent):
    write_relations("a", "b", "c (old)")
    assert cli("check", "shop.yaml", *UPDATE).code == 0
    rewrite_without(*absent)
    assert cli("check", "shop.yaml", *COMPARE).code == 0
    write_relations("a", "b")
    outcome = cli("check", "shop.yaml", *COMPARE, "--format", "json")
    assert outcome.code == 1 and "'shop (c (old))', which is gone" in outcome.out
    assert cli("check", "shop.yaml", *UPDATE).code == 0
    assert set(json.loads(FILE.read_text())["graphs"]) == {"shop (a)", "shop (b)"}
