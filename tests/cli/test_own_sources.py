"""Options that describe the user's own data, when benchmarks stand beside it."""

import pytest
from support.graphs import PATH, PATH_LABELS, has_path_measures, write_folder

import graphaudit


def test_the_name_goes_to_the_only_own_source():
    table = graphaudit.table([write_folder("g", PATH, PATH_LABELS), "cora"], name="Mine")
    assert {row.name: row["nodes"] for row in table} == {"Mine": 4, "cora": 2708}


@pytest.mark.parametrize("sources", [("g", "h", "cora"), ("cora", "texas")])
def test_a_name_for_several_graphs_is_refused(cli, sources):
    for folder in "gh":
        write_folder(folder, PATH, PATH_LABELS)
    assert cli("table", *sources, "--name", "Mine").refused("--name names one graph")


@pytest.mark.parametrize("sources", [["g/edges.csv", "cora"], ["cora", "g/edges.csv"]])
def test_benchmarks_are_read_without_the_users_files_and_columns(sources):
    write_folder("g", PATH, [0, 1, 0, 1], family=PATH_LABELS)
    rows = {row.name: row for row in graphaudit.table(sources, "g/labels.csv", label_col="family")}
    assert has_path_measures(rows["g"])
    assert rows["cora"].measures == graphaudit.stats("cora").measures


@pytest.mark.parametrize("sources", [("g", "cora"), ("cora", "g"), ("cora",)])
def test_an_option_that_applies_to_no_source_is_still_refused(cli, sources):
    write_folder("g", PATH, PATH_LABELS)
    outcome = cli("table", *sources, "--category-cols", "size")
    assert outcome.code == 2 and "--category-cols" in outcome.err
