"""Attributes of edges and of shared nodes, from the files to the Graph, the audit and `fix`."""

import pickle
import sqlite3

import numpy as np
import pandas as pd
import pytest

import graphaudit
from graphaudit.commands.sections import column_use_notes
from graphaudit.commands.signal import find_settings, without_leaks
from graphaudit.learn.canonical import canonical_form

USERS, DEVICES, TRANSFERS = 400, 150, 1600
HONEST = {"transfers.amount", "transfers.channel", "devices.os"}
LEAKS = {"transfers.was_chargeback", "devices.is_banned"}


def shop(leaky=False):
    random = np.random.default_rng(0)
    is_fraud = random.random(USERS) < 0.2
    payers, payees = random.integers(USERS, size=(2, TRANSFERS))
    transfers = {
        "transfer_id": np.arange(TRANSFERS),
        "payer_id": payers,
        "payee_id": payees,
        "amount": random.lognormal(3 + 1.5 * is_fraud[payers]).round(2),
        "channel": random.choice(["web", "app", "shop"], TRANSFERS),
        "paid_at": np.datetime64("2025-01-01") + random.integers(60, size=TRANSFERS),
    }
    # The table is in another order than the ids, and lacks device 0.
    device_ids = np.arange(DEVICES - 1, 0, -1)
    devices = {"device_id": device_ids, "os": np.array(["ios", "android"])[device_ids % 2]}
    used = np.where(is_fraud, random.integers(30, size=USERS), random.integers(30, DEVICES, USERS))
    if leaky:
        transfers["was_chargeback"] = is_fraud[payers] & (random.random(TRANSFERS) < 0.5)
        devices["is_banned"] = device_ids < 30
    users = {"user_id": np.arange(USERS), "is_fraud": is_fraud.astype(int)}
    logins = {"user_id": np.arange(USERS), "device_id": used}
    tables = {"users": users, "transfers": transfers, "logins": logins, "devices": devices}
    return {name: pd.DataFrame(columns) for name, columns in tables.items()}


def write(folder, tables):
    folder.mkdir(exist_ok=True)
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return folder


def load(source, **options):
    return graphaudit.load(source, label_col="is_fraud", **options)


def transfer_rows(graph):
    part = graph.along("transfers")
    attributes = part.relation.attributes
    columns = {column.name: map(column.show, column.values) for column in attributes.columns}
    payers, payees = (map(int, ids) for ids in part.endpoint_ids(attributes.keys))
    amounts = map(float, columns["amount"])
    return sorted(zip(payers, payees, amounts, columns["channel"], strict=True))


def expected_rows(transfers):
    columns = transfers[["payer_id", "payee_id", "amount", "channel"]]
    return sorted(columns.itertuples(index=False, name=None))


def assert_os_by_device(graph):
    logins = graph.relations["logins"]
    (column,) = logins.shared_attributes.columns
    for shared in np.unique(logins.neighbours()[1]):
        device = int(logins.shared_ids[shared])
        expected = ["ios", "android"][device % 2] if device else ""
        assert column.show(column.values[shared]) == expected


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    return write(tmp_path_factory.mktemp("honest"), shop())


@pytest.fixture(scope="module")
def leaky(tmp_path_factory):
    return write(tmp_path_factory.mktemp("leaky"), shop(leaky=True))


def test_attributes_follow_their_rows(honest):
    graph, transfers = load(honest), shop()["transfers"]
    assert set(graph.attribute_names) == HONEST
    assert "Attributes: " in column_use_notes(graph.origin)[0]
    assert graph.origin.passed_over == ()
    for same in (graph, pickle.loads(pickle.dumps(graph)), canonical_form(graph).graph):
        assert transfer_rows(same) == expected_rows(transfers)
        assert_os_by_device(same)
    inside = transfers[(transfers.payer_id >= 100) & (transfers.payee_id >= 100)]
    assert transfer_rows(graph.subgraph(np.asarray(graph.ids) >= 100)) == expected_rows(inside)
    recent = transfers[transfers.paid_at >= "2025-02-01"]
    assert transfer_rows(load(honest, since="2025-02-01")) == expected_rows(recent)


def test_a_declared_key_joins_a_table_of_any_name(tmp_path):
    tables = shop()
    with sqlite3.connect(path := tmp_path / "shop.sqlite") as database:
        database.executescript(
            "create table users (user_id integer primary key, is_fraud integer);"
            "create table hardware (serial integer primary key, os text);"
            "create table logins (user_id references users, device_id references hardware);"
            "create table transfers (transfer_id integer primary key, payer_id references users,"
            " payee_id references users, amount real, channel text, paid_at text);"
        )
        tables["hardware"] = tables.pop("devices").rename(columns={"device_id": "serial"})
        for name, table in tables.items():
            table.to_sql(name, database, if_exists="append", index=False)
    database.close()
    graph = load(path)
    assert_os_by_device(graph)
    assert transfer_rows(graph) == expected_rows(tables["transfers"])


def test_ignored_and_unusable_columns_are_left_out(tmp_path):
    tables = shop()
    tables["transfers"] = tables["transfers"].assign(
        memo=[f"a payment for order {number}" for number in range(TRANSFERS)], split="train"
    )
    tables["transfers"].loc[::3, "split"] = "test"
    tables["devices"] = pd.concat([tables["devices"], tables["devices"][:1].assign(os="other")])
    graph = load(write(tmp_path, tables), ignore_cols=["transfers.channel"])
    assert graph.attribute_names == ("transfers.amount",)
    assert set(column_use_notes(graph.origin)[1:]) == {
        "Not used: 'transfers.memo', as the values are free text or identifiers.",
        "Not used: 'devices.os', as the table has several rows for one id.",
    }


def test_the_canonical_order_ignores_rows_columns_and_names(honest, tmp_path):
    tables = {name: table.sample(frac=1, random_state=1) for name, table in shop().items()}
    transfers = tables["transfers"].rename(columns={"amount": "value", "channel": "a"})
    tables["transfers"] = transfers.iloc[:, [0, 1, 2, 5, 4, 3]].replace({"app": "z"})

    def content(folder):
        for relation in canonical_form(load(folder)).graph.relations.values():
            for part in filter(None, (relation.attributes, relation.shared_attributes)):
                yield [relation.keys.tolist(), *(column.values.tolist() for column in part.columns)]

    assert list(content(honest)) == list(content(write(tmp_path, tables)))


def flagged(source, **options):
    findings = graphaudit.check(source, **options).findings
    rules = ("feature-leakage", "suspicious-feature")
    return {(f.rule, name) for f in findings if f.rule in rules for name in f.columns}


def test_leaking_attributes_are_reported_and_left_out(honest, leaky):
    assert flagged(honest, label_col="is_fraud") == set()
    assert flagged(leaky, label_col="is_fraud") == {("feature-leakage", name) for name in LEAKS}
    graph, exclusion = without_leaks(load(leaky), find_settings(None))
    assert set(exclusion.columns) == LEAKS
    assert set(graph.attribute_names) == HONEST


def test_fix_copies_attributes_without_the_leaks(leaky, tmp_path):
    copy = tmp_path / "copy"
    options = {"label_col": "is_fraud", "ignore_cols": ["transfers.channel"]}
    graphaudit.fix(leaky, copy, drop_leaks=True, **options)
    graph = graphaudit.load(copy / "card.yaml")
    assert set(graph.attribute_names) == HONEST - {"transfers.channel"}
    assert_os_by_device(graph)
    removed = pd.read_csv(copy / "ledger" / "removed-transfers-columns.csv")
    assert removed.was_chargeback.tolist() == shop(leaky=True)["transfers"].was_chargeback.tolist()


@pytest.mark.slow
def test_signal_names_the_attributes_that_reach_no_model(tmp_path):
    tables, rows = shop(), np.arange(TRANSFERS)
    tables["transfers"] = tables["transfers"].assign(
        memo=[f"a payment for order {row}" for row in rows],
        code=[f"c{row % 400}" for row in rows],  # every category is too rare to aggregate
        is_gift=np.where(rows % 5, None, "yes"),  # its presence is aggregated
    )
    result = graphaudit.signal(write(tmp_path, tables), label_col="is_fraud", runs=1)
    assert any("No model uses 'transfers.memo', 'transfers.code', so" in c for c in result.caveats)


def test_duckdb_names_the_attributes_as_not_tested(honest):
    coverage = graphaudit.check(honest, label_col="is_fraud", engine="duckdb").coverage
    assert coverage.has_gaps
    assert all(name in "".join(coverage.untested) for name in HONEST)
