"""A table that inference cannot read is named in the result, and a locked one stops it."""

import sqlite3
from contextlib import closing

import pytest

import graphaudit
from graphaudit.infer.inputs import attempt
from graphaudit.readers.connections import DatabaseInUse

USERS = [(node, "ab"[node % 2]) for node in range(40)]
FOLLOWS = [(node, (node + 2) % 40) for node in range(40)]


def as_csv(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "shop").mkdir()
    (folder / "users.csv").write_text(as_csv("user_id,label", USERS))
    (folder / "follows.csv").write_text(as_csv("source,target", FOLLOWS))
    (folder / "colours.csv").write_text("colour\nred\n")
    return folder


@pytest.mark.parametrize("command", ["stats", "check"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("payments.parquet", b"PAR1 cut short"),
        ("payments.csv.gz", b"\x1f\x8b\x08 cut short"),
        ("payments.csv", b"shop_id,item_id\n" + b"700,800\n" * 30 + b'700,"800\n1,2,3,4\n'),
    ],
)
def test_a_damaged_table_is_named(cli, folder, command, name, content):
    assert "not examined" not in cli(command, folder).out
    (folder / name).write_bytes(content)
    notes = cli(command, folder, "--format", "json").json["notes"]
    assert f"could not be read, and were not examined: '{name}'." in " ".join(notes)


def test_a_broken_view_is_named(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "shop.sqlite")) as database:
        database.executescript(
            f"""CREATE TABLE users (user_id, label); CREATE TABLE follows (source, target);
            INSERT INTO users VALUES {str(USERS)[1:-1]};
            INSERT INTO follows VALUES {str(FOLLOWS)[1:-1]};
            CREATE VIEW payments AS SELECT * FROM dropped"""
        )
    assert "not examined: 'payments'" in " ".join(str(graphaudit.stats(path)).split())


def test_a_locked_database_is_not_passed_over():
    def read():
        raise DatabaseInUse("The database is locked.", "try again")

    with pytest.raises(DatabaseInUse):
        attempt(read)
