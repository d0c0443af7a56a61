"""Foreign keys as SQLite and DuckDB define them, and the types of ids that no key declares."""

import sqlite3
from pathlib import Path

import duckdb
import networkx as nx
import numpy as np
import pytest

import graphaudit
from graphaudit.errors import InputError
from graphaudit.readers.formats import database_tables

RNG, USERS = np.random.default_rng(0), 60
LABELS = RNG.integers(3, size=USERS).tolist()
MEMBER_NO = RNG.permutation(USERS).tolist()  # the same numbers as the ids, in another order
PAIRS = RNG.integers(USERS, size=(600, 2)).tolist()
FOLLOWS = [(a, b) for a, b in PAIRS if a < b and (LABELS[a] == LABELS[b] or a % 4 == 0)]
GRAPH = nx.Graph(FOLLOWS)
nx.set_node_attributes(GRAPH, dict(enumerate(LABELS)), "label")
H_ADJ = pytest.approx(nx.attribute_assortativity_coefficient(GRAPH, "label"))
CONNECT = {"sqlite": sqlite3.connect, "duckdb": duckdb.connect}


def database(tables, dbms="sqlite", name="shop"):
    """Make a database from the definition and the rows of each table."""
    connection = CONNECT[dbms](path := f"{name}.{dbms}")
    for definition, rows in tables.items():
        table = definition.partition("(")[0]
        if "." in table:
            connection.execute(f"CREATE SCHEMA IF NOT EXISTS {table.partition('.')[0]}")
        connection.execute(f"CREATE TABLE {definition}")
        values = ", ".join(f"({', '.join(map(repr, row))})" for row in rows)
        connection.execute(f"INSERT INTO {table} VALUES {values.replace('None', 'NULL')}")
    connection.commit()
    connection.close()
    return path


def by_key(key_type, values, reference="users(key)", schema="", follows=FOLLOWS):
    users = f"{schema}users(id INT PRIMARY KEY, key {key_type} UNIQUE, label INT)"
    column = f"{key_type} REFERENCES {schema}{reference}"
    return {
        users: list(zip(range(USERS), values, LABELS, strict=True)),
        f"{schema}follows(fan {column}, idol {column})": [
            (values[a], values[b]) for a, b in follows
        ],
    }


def by_composite_key(follows=FOLLOWS):
    """The two foreign keys list the parent's columns in different orders."""
    return {
        "users(shop INT, no INT, label INT, PRIMARY KEY (shop, no))": [
            (*divmod(user, 12), LABELS[user]) for user in range(USERS)
        ],
        """follows(s1 INT, n1 INT, s2 INT, n2 INT, FOREIGN KEY (s1, n1) REFERENCES users,
            FOREIGN KEY (n2, s2) REFERENCES users(no, shop))""": [
            (*divmod(a, 12), *divmod(b, 12)) for a, b in follows
        ],
    }


SCHEMAS = {
    "number": lambda **rows: by_key("INT", MEMBER_NO, **rows),
    "text": lambda **rows: by_key("TEXT", [f"{n}@example.org" for n in MEMBER_NO], **rows),
    "composite": by_composite_key,
}


def h_adj(source, *labels, **options):
    return graphaudit.stats(source, *labels, **options).to_dict()["measures"]["h_adj"]


@pytest.mark.parametrize("schema", SCHEMAS)
def test_any_key_of_the_labelled_table_identifies_its_nodes(schema):
    path = database(SCHEMAS[schema]())
    graphaudit.stats(path).save_card("card.yaml")
    assert h_adj(path) == h_adj("card.yaml") == h_adj(path, engine="duckdb") == H_ADJ


def test_duckdb_keys_are_followed_in_any_schema_and_letter_case():
    path = database(by_key("INT", MEMBER_NO, "USERS(KEY)", schema="crm."), "duckdb")
    assert h_adj(path) == H_ADJ


def test_a_key_is_followed_between_two_named_tables():
    path = database(SCHEMAS["number"]())
    assert h_adj(f"{path}#follows", f"{path}#users") == H_ADJ


@pytest.mark.parametrize("dbms", CONNECT)
def test_a_bare_reference_means_the_primary_key(dbms):
    tables = by_key("INT", range(USERS), "users")
    tables[next(iter(tables))] = list(zip(range(USERS), MEMBER_NO, LABELS, strict=True))
    assert h_adj(database(tables, dbms), id_col="key") == H_ADJ


@pytest.mark.parametrize("schema", SCHEMAS)
def test_fix_and_diff_follow_the_keys(schema):
    path = database(SCHEMAS[schema]())
    with_loop = database(SCHEMAS[schema](follows=[*FOLLOWS, (5, 5)]), name="loop")
    graphaudit.fix(with_loop, output="copy")
    assert h_adj("copy") == H_ADJ
    assert graphaudit.stats("copy").to_dict()["input"]["self_loops"] == 0
    fewer = database(SCHEMAS[schema](follows=sorted(set(FOLLOWS))[3:]), name="fewer")
    assert graphaudit.diff(path, fewer).to_dict()["edges"]["removed"] == 3


def test_a_dangling_reference_is_not_the_node_with_that_id():
    tables = by_key("INT", [100 + number for number in MEMBER_NO])
    tables[list(tables)[1]] += [(7, 100), (7, 101), (None, 100)]
    path = database(tables)
    with pytest.raises(InputError, match="has 'key=7' where a node id belongs"):
        h_adj(path)
    assert h_adj(path, skip_id=["key=7"]) == h_adj(path, exact_ids=True, engine="duckdb") == H_ADJ


def test_a_card_states_keys_for_text_files():
    users = "".join(f"{user},{MEMBER_NO[user]},{LABELS[user]}\n" for user in range(USERS))
    Path("users.csv").write_text(f"id,no,label\n{users}")
    Path("follows.csv").write_text("a,b\n" + "".join(f"{a},{MEMBER_NO[b]}\n" for a, b in FOLLOWS))
    card = "labels: users.csv\nrelations:\n  follows: {edges: follows.csv, target_key: %s}"
    Path("card.yaml").write_text(card % "no")
    assert h_adj("card.yaml") == H_ADJ
    Path("card.yaml").write_text(card % "label")
    with pytest.raises(InputError, match="several rows have the value"):
        h_adj("card.yaml")


@pytest.mark.parametrize("dbms", CONNECT)
def test_a_composite_key_in_late_columns_is_one_shared_node(dbms):
    terminals = [(1, 11), (11, 1), (1, 1)]  # one for each class, though no part of the key is
    padding = "".join(f"c{number} INT, " for number in range(45))
    tables = {
        "users(id INT PRIMARY KEY, label INT)": list(enumerate(LABELS)),
        "terminals(store INT, no INT, PRIMARY KEY (store, no))": terminals,
        f"""payments({padding}who INT REFERENCES users(id), store INT, no INT,
            FOREIGN KEY (store, no) REFERENCES terminals(store, no))""": [
            *((*[0] * 45, user, *terminals[label]) for user, label in enumerate(LABELS)),
            *((*[0] * 45, user, 1, None) for user in range(USERS)),
        ],
    }
    assert h_adj(database(tables, dbms)) == 1


def test_unrelated_tables_are_not_opened(monkeypatch):
    unrelated = {
        f"t{n}(id INT PRIMARY KEY, a INT, b INT, category INT)": [(1, 2, 3, 4)] for n in range(210)
    }
    path, opened = database(by_key("INT", MEMBER_NO) | unrelated), set()
    open_table = database_tables.database_table
    monkeypatch.setattr(
        database_tables, "database_table", lambda file: opened.add(file.table) or open_table(file)
    )
    assert h_adj(path) == H_ADJ
    assert opened == {"users", "follows"}


def test_a_column_named_after_a_table_needs_some_of_its_ids():
    tables = {
        "users(id INT PRIMARY KEY, label INT)": list(enumerate(LABELS)),
        "clubs(id INT PRIMARY KEY)": [(0,), (1,), (2,)],
        "members(x INT REFERENCES users, z INT REFERENCES clubs)": list(enumerate(LABELS)),
        "report(clubs TEXT, town_id INT)": [("chess, go", 1), ("rowing", 2)],
    }
    assert graphaudit.stats(database(tables)).to_dict()["passed_over"] == ["clubs", "report"]


def test_a_composite_primary_key_needs_no_reference_to_it():
    lines = "lines(bill INT, no INT, item INT REFERENCES items, label INT, PRIMARY KEY (bill, no))"
    tables = {
        "items(id INT PRIMARY KEY)": list(zip(range(6))),
        lines: [(*divmod(n, 5), label + 3 * (n % 2), label) for n, label in enumerate(LABELS)],
    }
    result = graphaudit.stats(database(tables), relation="item").to_dict()
    assert (result["nodes"], result["measures"]["h_adj"]) == (USERS, 1)


def test_several_labelled_tables_are_offered():
    tables = by_key("INT", MEMBER_NO) | {
        "posts(id INT PRIMARY KEY, author INT REFERENCES users, label INT)": [(1, 1, 0), (2, 1, 0)]
    }
    with pytest.raises(InputError, match="Several tables have the column 'label'") as refusal:
        h_adj(database(tables), label_col="label")
    assert "shop.sqlite#users" in str(refusal.value)


def test_labels_by_another_key_than_the_edges_are_refused():
    tables = by_key("INT", MEMBER_NO)
    tables["labels(user_id INT PRIMARY KEY REFERENCES users(id), segment INT)"] = list(
        enumerate(LABELS)
    )
    with pytest.raises(InputError, match="refers to the column 'key' of 'users'"):
        h_adj(database(tables), label_col="segment")


@pytest.mark.parametrize(
    ("name", "label", "relation", "expected", "direct"),
    [
        (
            "chinook",
            "GenreId",
            "InvoiceLine",
            0.420657,
            {"AlbumId", "Composer", "MediaTypeId", "PlaylistTrack"},
        ),
        ("northwind-sqlite", "CategoryID", "Order Details", -0.026929, {"SupplierID"}),
        ("neo4j-northwind-csv", "categoryID", "order-details", -0.026929, {"supplierID"}),
    ],
)
def test_real_schemas_have_only_their_true_relations(
    shared, name, label, relation, expected, direct
):
    folder = shared / "schemas" / name
    result = graphaudit.stats(folder, label_col=label, relation=relation)
    assert result.to_dict()["measures"]["h_adj"] == pytest.approx(expected, abs=1e-6)
    graph = graphaudit.load(folder, label_col=label, relation=relation)
    assert {other for other in graph.origin.other_relations if "," not in other} == direct


def test_ldbc_links_persons_directly_only_by_knowing(shared):
    folder = shared / "schemas" / "ldbc-snb"
    result = graphaudit.stats(folder, label_col="gender").to_dict()
    assert result["relation"] == "person_knows_person"
    assert result["measures"]["h_adj"] == pytest.approx(-0.095836, abs=1e-6)


def test_parts_of_composite_keys_are_not_offered_as_endpoints():
    keys = "FOREIGN KEY (sa, sb) REFERENCES users, FOREIGN KEY (ta, tb) REFERENCES users"
    path = database(
        {
            "users(a INT, b INT, label INT, PRIMARY KEY (a, b))": [
                (*divmod(user, 8), label) for user, label in enumerate(LABELS)
            ],
            f"follows(sa INT, sb INT, ta INT, tb INT, {keys})": [
                (*divmod(a, 8), *divmod(b, 8)) for a, b in FOLLOWS
            ],
        }
    )
    with pytest.raises(InputError, match="give the whole database"):
        graphaudit.stats(f"{path}#follows", f"{path}#users")
    assert graphaudit.stats(path, label_col="label").measures["h_adj"] == H_ADJ


def test_postal_codes_are_not_taken_for_numeric_ids():
    codes = ["EC1 4SD", "9999 ZZ", "12", "31", "70117"]
    tables = {
        "users(id INT PRIMARY KEY, label INT, city_id INT REFERENCES cities)": [
            (user, LABELS[user], user % len(codes)) for user in range(USERS)
        ],
        "cities(id INT PRIMARY KEY, postal_code TEXT)": list(enumerate(codes)),
        "follows(fan INT REFERENCES users, idol INT REFERENCES users)": FOLLOWS,
    }
    graph = graphaudit.load(database(tables), label_col="label", relation="follows")
    assert {name for name in graph.origin.other_relations if "," not in name} == {"city_id"}


def test_neighbours_that_nobody_shares_fail_only_without_other_edges():
    def has_no_edges(follows, name):
        tables = {
            "users(id INT PRIMARY KEY, label INT)": list(enumerate(LABELS)),
            "follows(fan INT REFERENCES users, idol INT REFERENCES users)": follows,
            "cards(id INT PRIMARY KEY)": [(card,) for card in range(2 * USERS)],
            "payments(user_id INT REFERENCES users, card_id INT REFERENCES cards)": [
                (card // 2, card) for card in range(2 * USERS)
            ],
        }
        result = graphaudit.check(database(tables, name=name), label_col="label")
        return any(finding.rule == "no-edges" for finding in result.findings)

    assert not has_no_edges(FOLLOWS, "linked")
    assert has_no_edges([(user, user) for user in range(USERS)], "unlinked")
