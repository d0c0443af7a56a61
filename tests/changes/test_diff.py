import numpy as np
import pandas as pd
import pytest
from support.planted import clean_data

import graphaudit


def loaded(data, **options):
    return graphaudit.load(data.edges, data.nodes, features=data.x, **options)


def test_row_order_and_format_are_no_change():
    data = clean_data(0)
    nodes = data.nodes.assign(age=data.x[:, 0].astype(float), town=data.nodes["id"] % 7 * 1.0)
    nodes["town"] = "t" + nodes["town"].astype(str)
    data.edges.to_parquet("e.parquet"), nodes.to_parquet("n.parquet")
    data.edges.sample(frac=1).to_csv("e.csv", index=False)
    nodes.sample(frac=1).to_csv("n.csv", index=False)
    found = graphaudit.diff(
        "e.parquet", "e.csv", "n.parquet", new_labels="n.csv", feature_cols="rest"
    )
    assert not found.changed and "Nothing changed" in found.render("markdown")


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("prefix", [None, "n"])
def test_counts_equal_those_of_sets(seed, prefix):
    old, new = clean_data(seed), clean_data(seed)
    new.nodes["label"] = new.nodes["label"].replace({0: 1, 1: 0})
    new.nodes.loc[:3, "label"] = 77 + np.arange(4) // 9
    new.nodes.loc[10:14, "split"] = None
    new.x[20:26, 3] += 1
    new.nodes, new.x = new.nodes[:-2][::-1].reset_index(drop=True), new.x[:-2][::-1]
    more = pd.DataFrame({"source": range(9), "target": range(100, 109)})
    new.edges = pd.concat([new.edges[5:], more]).query(f"source < {len(new.x)} > target")
    for data in (old, new) if prefix else ():
        data.nodes["id"] = prefix + data.nodes["id"].astype(str)
        data.edges = prefix + data.edges[["source", "target"]].astype(str)
    was, now = ({frozenset(row) for row in d.edges.to_numpy()[:, :2].tolist()} for d in (old, new))
    found = graphaudit.diff(loaded(old), loaded(new)).to_dict()
    assert (found["nodes"]["added"], found["nodes"]["removed"]) == (0, 2)
    assert (found["edges"]["added"], found["edges"]["removed"]) == (len(now - was), len(was - now))
    assert found["labels"]["renamed"] == {"0": "1", "1": "0"}
    assert [found[key]["changed"] for key in ("labels", "splits", "features")] == [4, 5, 6]
    assert found["measures"]["h_adj"]["old"] == graphaudit.stats(loaded(old))["h_adj"]


def test_weights_directions_and_loops():
    def graph(*rows):
        edges = pd.DataFrame(rows, columns=["source", "target", "w"])
        return graphaudit.load(edges, [0, 1, 0, 1], weight_col="w")

    old, new = (
        graph((0, 1, 1), (1, 2, 1), (2, 3, 1)),
        graph((1, 0, 1), (1, 2, 5), (2, 3, 1), (3, 3, 1)),
    )
    assert graphaudit.diff(old, new).to_dict()["edges"]["examples"] == {
        "redirected": ["1 → 0"],
        "reweighted": ["1 → 2"],
        "self_loops_added": ["3 → 3"],
    }


def test_a_merger_is_no_renaming_and_categories_and_dates_count():
    old, new = clean_data(0), clean_data(0)
    new.nodes["label"] = new.nodes["label"].replace({0: 1})
    new.nodes.loc[:2, "born"] += 1
    new.edges.loc[:3, "at"] += 1
    towns = np.resize(["u", "v"], len(old.x))
    old.x, new.x = (pd.DataFrame({"town": np.roll(towns, by)}) for by in (0, 1))
    graphs = (loaded(data, time_col="at", node_time_col="born") for data in (old, new))
    found = graphaudit.diff(*graphs).to_dict()
    assert found["labels"]["changed"] == (old.nodes["label"] == 0).sum()
    assert (found["nodes"]["redated"], found["edges"]["dates_added"]) == (3, 4)
    assert found["features"]["changed"] >= len(towns) - 1
