"""Which columns of a folder's or a database's tables become relations."""

import sqlite3

import numpy as np
import pandas as pd
import pytest

import graphaudit
from graphaudit.errors import AmbiguousError, InputError, UsageError

RNG, N = np.random.default_rng(0), 300
S = RNG.integers(0, N, 1500)
T = (S + 3 * RNG.integers(1, 50, 1500)) % N
DEVICE, NOISE = 3 * RNG.integers(0, 60, 1500) + S % 3, RNG.integers(0, N, 1500)
USERS = {"user_id": np.arange(N), "label": np.arange(N) % 3}
LOGINS = {"user_id": S, "device_id": DEVICE}


def folder(path, **tables):
    for name, columns in ({"users": USERS} | tables).items():
        pd.DataFrame(columns).to_csv(path / f"{name}.csv", index=False)
    return path


@pytest.mark.parametrize(
    ("columns", "path"),
    [
        ({"txn_id": np.arange(1500), "payer": S, "payee": T}, "user-user"),
        ({"from_user": S, "to_user": T}, "user-user"),
        ({"buyer_id": S, "seller_id": T}, "user-user"),
        ({"caller": S, "callee": T, "start": NOISE, "end": NOISE}, "user-user"),
        ({"user_id": S, "user_group_id": DEVICE}, "user-user_group-user"),
        ({"user_id": S, "ip": [f"10.0.0.{at}" for at in DEVICE], "n": NOISE}, "user-ip-user"),
        ({"payer": S, "payee": np.where(NOISE < 9, np.nan, T), "n": 0.5}, "user-user"),
    ],
)
def test_a_table_gives_the_one_relation_that_it_holds(tmp_path, columns, path):
    found = graphaudit.relations(folder(tmp_path, logins=LOGINS, negotiations=columns))
    assert {row.name: row.path for row in found} == {
        "logins": "user-device-user",
        "negotiations": path,
    }
    assert [row.measures["h_adj"] for row in found] == pytest.approx([1, 1])


@pytest.mark.parametrize("more", [{"country_code": "DE"}, {"manager_id": NOISE[:N]}])
def test_a_column_of_the_nodes_does_not_replace_the_edges(tmp_path, more):
    source = folder(tmp_path, users=USERS | more, friends={"p": S, "q": T})
    assert graphaudit.stats(source)["h_adj"] == pytest.approx(1)


def test_the_label_is_no_relation_and_keys_match_in_any_case(tmp_path):
    with sqlite3.connect(path := tmp_path / "a.sqlite") as base:
        base.executescript(
            "create table classes(id integer primary key);"
            "create table Users(ID integer primary key, label int references classes(id));"
            "create table logins(u int references users(id), device_id int, n int);"
        )
        base.executemany("insert into Users values (?, ?)", [(at, at % 3) for at in range(N)])
        base.executemany("insert into logins values (?, ?, 1)", np.c_[S, DEVICE].tolist())
    base.close()
    assert [row.path for row in graphaudit.relations(path)] == ["user-device-user"]


def test_two_types_beside_plain_ids_are_not_taken_for_one(tmp_path):
    nodes = pd.DataFrame({"id": np.arange(N), "label": USERS["label"]})
    with pytest.raises(AmbiguousError, match="device_id"):
        graphaudit.stats(pd.DataFrame(LOGINS), labels=nodes)


@pytest.mark.parametrize(
    "cell",
    [
        str,
        lambda row: " ".join(map(str, row)),
        lambda row: "/".join("abc"[k] for k in range(3) if row[k]),
        lambda row: str({"abc"[k] for k in range(3) if row[k]}),
    ],
)
def test_written_label_sets_equal_their_matrix(cell):
    matrix = np.random.default_rng(1).integers(0, 2, (N, 3))
    nodes = pd.DataFrame({"id": np.arange(N), "label": list(map(cell, matrix.tolist()))})
    found = graphaudit.stats(np.c_[S, T], labels=nodes, label_type="multi")
    assert found["h_jaccard"] == pytest.approx(
        graphaudit.stats(np.c_[S, T], labels=matrix)["h_jaccard"]
    )


def dated(times, **options):
    edges = pd.DataFrame({"source": S, "target": T, "t": np.resize(times, 1500)})
    return graphaudit.stats(edges, labels=USERS["label"], time_col="t", **options)


@pytest.mark.parametrize("ticks", [1, 1000])
def test_numbers_from_1970_take_dates(ticks):
    times = np.array([1704153600, 1707000000, 1710000000]) * ticks
    found = dated(times, every="month", since="2024-02-01").to_dict()
    assert [period["start"] for period in found["periods"]] == ["2024-02", "2024-03"]


@pytest.mark.parametrize(
    ("times", "options", "cause"),
    [
        ([202501, 202502], {"every": "month"}, "do not look like seconds"),
        (["1,000", "12,500"], {"every": "5"}, "thousands"),
        (["2024-01-01"], {"since": "2030-01-01"}, "No edge row"),
    ],
)
def test_times_that_would_mislead_are_refused(times, options, cause):
    with pytest.raises((InputError, UsageError), match=cause):
        dated(times, **options)
