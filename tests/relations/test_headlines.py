"""A result for one relation of several says so first."""

import sqlite3
from contextlib import closing
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

import graphaudit

needs_pyg = pytest.mark.skipif(not find_spec("torch_geometric"), reason="needs the pyg extra")


@pytest.fixture(autouse=True)
def database(isolated):
    """Users of one class share devices, and payments are random."""
    random, users = np.random.default_rng(0), np.char.mod("u%d", np.arange(240))
    tables = {
        "users": {"user_id": users, "label": np.arange(240) % 2},
        "payments": {"src": random.choice(users, 700), "dst": random.choice(users, 700)},
        "logins": {"user_id": users, "device_id": np.char.mod("d%d", np.arange(240) % 40)},
    }
    with closing(sqlite3.connect("shop.sqlite")) as connection:
        for name, columns in tables.items():
            pd.DataFrame(columns).to_sql(name, connection, index=False)


@pytest.mark.parametrize(
    "arguments",
    [
        "stats",
        "stats --engine duckdb",
        "directed",
        "signal --relation payments",
        "suspects --relation payments",
        "check --relation payments",
        pytest.param("probe --relation payments --steps 1 --runs 1", marks=needs_pyg),
    ],
)
def test_the_first_line_names_the_relation(cli, arguments):
    assert cli(*arguments.split(), "shop.sqlite").out.startswith("shop (relation payments only)")


def test_a_table_and_a_loaded_graph_name_it_too(cli):
    assert "shop (relation payments only)" in cli("table", "shop.sqlite", "--format", "latex").out
    result = graphaudit.stats(graphaudit.load("shop.sqlite"))
    assert result.render().startswith("shop (relation payments only)") and result.name == "shop"


@pytest.mark.parametrize("command", ["signal", "check"])
def test_a_result_for_all_relations_names_none(cli, command):
    assert cli(command, "shop.sqlite").out.startswith("shop: ")


@needs_pyg
def test_probe_asks_which_relation_to_use(cli):
    choice = "--relation logins --projection pairs"
    refusal = cli("probe", "shop.sqlite")
    one_step = ["--models", "GCN", "--steps", "1", "--runs", "1"]
    assert refusal.refused("several relations", "--relation payments", choice, follow_with=one_step)
    with pytest.raises(graphaudit.GraphAuditError, match="several relations"):
        graphaudit.probe(graphaudit.load("shop.sqlite"))
    arguments = f"{choice} --models GCN --steps 20 --runs 1 --format json".split()
    assert cli("probe", "shop.sqlite", *arguments).json["models"]["GCN"]["mean"] > 0.9
