"""One shop with payments and devices, in each form that holds several relations."""

import json
import sqlite3
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from scipy import io, sparse

import graphaudit

RNG, USERS = np.random.default_rng(0), 200
LABELS = RNG.integers(2, size=USERS)
PAYS = RNG.integers(USERS, size=(600, 2))
OWNERS = RNG.integers(USERS, size=400)
USES = np.column_stack([OWNERS, 2 * RNG.integers(40, size=400) + LABELS[OWNERS]])  # ids overlap
EXPECTED = [graphaudit.stats(USES, LABELS, via="device"), graphaudit.stats(PAYS, LABELS)]


def tables():
    return {
        "users": pd.DataFrame(
            {"user_id": range(USERS), "age": OWNERS[:USERS] % 60, "label": LABELS}
        ),
        "payments": pd.DataFrame(PAYS, columns=["payer", "payee"]).assign(amount=PAYS[:, 0] + 0.5),
        "logins": pd.DataFrame(USES, columns=["user_id", "device_id"]).assign(count=1 + OWNERS % 3),
    }


def csv_folder():
    Path("g").mkdir()
    for name, table in tables().items():
        table.to_csv(f"g/{name}.csv", index=False)
    pd.DataFrame({"user_id": range(USERS), "group_id": LABELS}).to_csv("g/predictions.csv")
    return "g"


def database(connect, name):
    connection = connect(name)
    connection.execute("CREATE TABLE people (id INT PRIMARY KEY, label INT)")
    connection.execute("CREATE TABLE gadgets (id INT PRIMARY KEY)")
    connection.execute(
        "CREATE TABLE pays (x INT REFERENCES people(id), z INT REFERENCES people(id))"
    )
    connection.execute(
        "CREATE TABLE has (x INT REFERENCES people(id), z INT REFERENCES gadgets(id))"
    )
    rows = {"people": enumerate(LABELS.tolist()), "gadgets": zip(range(80)), "pays": PAYS.tolist()}
    for table, values in (rows | {"has": [*USES.tolist(), (3, "NULL"), (4, "NULL")]}).items():
        cells = ", ".join(f"({', '.join(map(str, row))})" for row in values)
        connection.execute(f"INSERT INTO {table} VALUES {cells}")
    connection.commit()
    connection.close()
    return name


def relbench():
    Path("g").mkdir()
    found = {
        "people": ({"k": np.arange(USERS), "label": LABELS}, "k", {}),
        "gadgets": ({"k": np.arange(80)}, "k", {}),
        "pays": ({"x": PAYS[:, 0], "z": PAYS[:, 1]}, None, {"x": "people", "z": "people"}),
        "has": ({"z": USES[:, 1], "x": USES[:, 0]}, None, {"x": "people", "z": "gadgets"}),
    }
    for name, (columns, key, foreign) in found.items():
        facts = {"pkey_col": json.dumps(key), "fkey_col_to_pkey_table": json.dumps(foreign)}
        parquet.write_table(pa.table(columns, metadata=facts), f"g/{name}.parquet")
    return "g"


def neo4j():
    Path("g").mkdir()
    pd.DataFrame({"userId:ID(User)": range(USERS), "label": LABELS}).to_csv("g/u.csv", index=False)
    for name, rows, end in (("pays", PAYS, "User"), ("uses", USES, "Device")):
        table = pd.DataFrame(rows, columns=[":START_ID(User)", f":END_ID({end})"])
        table.assign(**{":TYPE": name}).to_csv(f"g/{name}.csv", index=False)
    return "g"


def hetero_data():
    torch, data = (
        pytest.importorskip("torch"),
        pytest.importorskip("torch_geometric.data").HeteroData(),
    )
    data["user"].y, data["device"].num_nodes = torch.tensor(LABELS), 80
    data["device", "rev_uses", "user"].edge_index = torch.tensor(USES.T[::-1].copy())
    data["user", "pays", "user"].edge_index = torch.tensor(PAYS.T)
    data["user", "uses", "device"].edge_index = torch.tensor(USES.T)
    return data


def saved_hetero_data():
    pytest.importorskip("torch").save(hetero_data(), "g.pt")
    return "g.pt"


def written_card():
    graphaudit.stats(csv_folder()).save_card("saved.yaml")
    return "saved.yaml"


FORMS = {
    "sqlite": lambda: database(sqlite3.connect, "g.sqlite"),
    "duckdb": lambda: database(duckdb.connect, "g.duckdb"),
    **{
        f.__name__: f
        for f in (csv_folder, relbench, neo4j, hetero_data, saved_hetero_data, written_card)
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form(form):
    source = FORMS[form]()
    for engine in ("memory", "duckdb"):
        found = graphaudit.relations(source, engine=engine)
        assert [row.measures for row in found] == [pytest.approx(one.measures) for one in EXPECTED]
    assert [row.beyond_chance for row in found] == [True, False]
    assert graphaudit.stats(source).measures == pytest.approx(EXPECTED[1].measures)


def test_one_table_with_a_column_of_types():
    rows = [(f"u{a}", f"u{b}", "pays") for a, b in PAYS] + [
        (f"u{a}", f"d{b}", "uses") for a, b in USES
    ]
    labels = {f"u{at}": label for at, label in enumerate(LABELS)}
    found = graphaudit.relations(
        pd.DataFrame(rows, columns=["src", "dst", "t"]), labels, type_col="t"
    )
    assert {row.name: row.measures for row in found} == {
        name: pytest.approx(one.measures)
        for name, one in zip(("uses", "pays"), EXPECTED, strict=True)
    }


@pytest.mark.slow
def test_several_matrices_give_a_row_each_in_a_table(cli):
    one, other = (
        sparse.csc_array((np.ones(300), half.T), (USERS,) * 2) for half in np.split(PAYS, 2)
    )
    io.savemat("g.mat", {"net_a": one, "net_b": other, "homo": one + other, "label": LABELS})
    assert cli("stats", "g.mat").refused("'a', 'b'", "--relation")
    found = {row.name: row.h_adj for row in graphaudit.table("g.mat")}
    assert found == {
        "g (a)": graphaudit.stats(one, LABELS).h_adj,
        "g (b)": graphaudit.stats(other, LABELS).h_adj,
    }


@pytest.mark.parametrize("turn", [1, -1])
def test_an_end_that_never_meets_the_labels_is_another_type(turn):
    rows = [(f"u{a}", f"d{b}")[::turn] for a, b in [*USES, (1, ""), (2, "")] if b != ""]
    rows += [("u1", "NULL")[::turn], ("u2", "NULL")[::turn]]
    found = graphaudit.stats(rows, {f"u{at}": label for at, label in enumerate(LABELS)})
    assert found.measures == pytest.approx(EXPECTED[0].measures)


def test_numbers_under_two_column_names_are_asked_about(cli):
    csv_folder()
    command = (
        "stats",
        "g/logins.csv",
        "--labels",
        "g/users.csv",
        "--target-col",
        "device_id",
        "--source-col",
        "user_id",
    )
    assert cli(*command).refused("--via device")
    assert cli(*command[:4], "--via", "device", "--format", "json").json[
        "measures"
    ] == pytest.approx(EXPECTED[0].measures)


def test_check_and_signal_use_every_relation(cli):
    csv_folder()
    found = graphaudit.signal("g")
    assert [(one.name, one.helps == "yes") for one in found.relations] == [
        ("logins", True),
        ("payments", False),
    ]
    assert graphaudit.signal("g", relation="payments").graph_helps != "yes"
    for engine in ("memory", "duckdb"):
        findings = graphaudit.check("g", require="h_adj > 0.5", engine=engine).findings
        said = [(f.rule, f.message.split(":")[0]) for f in findings]
        assert ("requirement", "In 'payments'") in said and (
            "duplicate-edges",
            "In 'logins'",
        ) in said
        assert "uninformative-graph" not in dict(said)
    assert cli("check", "g", "--baseline", "b.json", "--update-baseline").code == 0
    tables()["logins"][:200].to_csv("g/logins.csv", index=False)
    assert "drift: In 'logins'" in cli("check", "g", "--baseline", "b.json").out
    Path("g/logins.csv").unlink()
    assert cli("check", "g", "--baseline", "b.json").code == 1


def test_shuffled_labels_get_no_credit_through_shared_neighbours():
    words = [
        graphaudit.signal(USES, RNG.permutation(LABELS), via="x").graph_helps for _ in range(20)
    ]
    assert words.count("yes") <= 1


@pytest.mark.slow
def test_the_fraud_data(shared, cli):
    subprocess.run(
        [sys.executable, shared.parent / "make_fraud.py"], check=True, capture_output=True
    )
    for source in ("fraud", "fraud/fraud.sqlite"):
        first, second = graphaudit.relations(source, label_col="is_fraud")
        assert (first.path, round(first.measures["h_adj"], 2)) == ("user-device-user", 0.76)
        assert first.beyond_chance and not second.beyond_chance
    found = graphaudit.signal(
        "fraud", label_col="is_fraud", feature_cols="rest", random_splits=True
    )
    assert "The relation that helps is 'user_devices'" in found.graph_text()


def test_a_misspelt_id_is_reported_in_the_table_that_has_it():
    Path("g").mkdir()
    Path("g/users.csv").write_text("id,label\nann,0\nbob,1\ncat,0\n")
    Path("g/devices.csv").write_text("user_id,device_id\nann,d1\nbob,d1\ncat,d2\nbob,d2\n")
    Path("g/referrals.csv").write_text("payer,payee\nann,bob\nbob,cat\ncat,ann\nANN,cat\n")
    with pytest.raises(
        graphaudit.GraphAuditError, match=r"referrals\.csv, line 5 has the id 'ANN'"
    ):
        graphaudit.relations("g")
