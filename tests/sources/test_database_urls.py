"""A password leaves a PostgreSQL URL at the entry. These tests connect to nothing."""

import random
import string
import sys
from pathlib import Path
from urllib.parse import quote

import pytest

from graphaudit.database_urls import keeping_passwords, with_password, without_password
from graphaudit.errors import UsageError


@pytest.mark.parametrize(
    ("given", "safe", "password"),
    [
        ("postgresql://ann:pw@db:5/shop#s.t", "postgresql://ann@db:5/shop#s.t", "pw"),
        ("postgres://ann:p%40w@db/shop", "postgres://ann@db/shop", "p%40w"),
        ("postgres://ann:p@/#?w%@db/shop", "postgres://ann@db/shop", "p%40%2F%23%3Fw%25"),
        ("postgres://db:5/shop?password=p@w&x", "postgres://db:5/shop", "p%40w%26x"),
        ("postgres://db/shop?password=p#w&port=5", "postgres://db/shop?port=5", "p%23w"),
        ("postgres://db/shop?password=p#w&port=5#t", "postgres://db/shop?port=5#t", "p%23w"),
        ("postgres://db/shop#t?password=pw", "postgres://db/shop#t", "pw"),
        ("postgres://db/shop?password=pw&user=a@b", "postgres://db/shop?user=a@b", "pw"),
        ("postgres://db/shop?port=5&PASSWORD=pw", "postgres://db/shop?port=5", "pw"),
        ("postgres://a@b:pw@[::1]:5,db/shop", "postgres://a%40b@[::1]:5,db/shop", "pw"),
        ("PostgreSQL+psycopg://ann:pw@db/shop", "postgresql://ann@db/shop", "pw"),
        ("jdbc:postgresql://db/shop?password=pw", "postgresql://db/shop", "pw"),
        ("postgresql://:pw@", "postgresql://", "pw"),
    ],
)
def test_the_password_goes_only_to_the_driver(given, safe, password):
    server = safe.partition("#")[0]
    with keeping_passwords():
        assert without_password(given) == without_password(safe) == safe
        assert with_password(server)[len(server) + 1 :] == f"password={password}"
    assert with_password(server) == server


def test_any_unencoded_password_is_removed():
    generator, safe = random.Random(0), "postgresql://ann@db:5/shop?sslmode=require"
    alphabet = string.punctuation.replace("%", "") + "ab12 é"
    for _ in range(2000):
        password = "".join(generator.choices(alphabet, k=generator.randint(1, 10)))
        with keeping_passwords():
            assert without_password(safe.replace("@", f":{password}@")) == safe
            assert with_password(safe) == f"{safe}&password={quote(password, safe='')}"


@pytest.mark.parametrize(
    "given",
    [
        "postgresql://ann:hunter2/shop",
        "postgresql://ann:hunter2",
        "postgresql:/ann:hunter2@db/shop",
        "postgresql//ann:hunter2@db/shop",
        "postgress://ann:hunter2@db/shop",
        "postgresql://ann:hunter2@db:port/shop",
        "postgresql://ann:5/hunter2#x@db",
        "postgresql://db/shop;password=hunter2",
        "postgresql://db/shop?user=ann;password=hunter2",
        "host=db password=hunter2",
        Path("postgresql://ann:hunter2@db/shop"),
    ],
)
def test_a_malformed_url_is_not_repeated(given):
    with pytest.raises(UsageError, match="malformed") as caught:
        without_password(given)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("query", "words"), [("password=ab#hunter2", "%23"), ("pwd=hunter2", "unknown parameter 'pwd'")]
)
def test_a_doubtful_parameter_is_not_repeated(query, words):
    with pytest.raises(UsageError, match=words) as caught:
        without_password(f"postgresql://db/shop?{query}")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("value", ["postgres/a@2.csv", "PostgreSQL: by a@b.org", "password", 3])
def test_other_values_are_unchanged(value):
    assert without_password(value) is value


@pytest.mark.parametrize(
    "before", [["stats", "cora", "--offline", "--engine"], ["check", "-x"], []]
)
def test_a_usage_error_does_not_repeat_the_password(cli, before):
    outcome = cli(*before, "postgresql://ann:hunter2@127.0.0.1:1/shop")
    assert outcome.refused()
    assert "hunter2" not in outcome.err


def test_without_the_extra_it_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "adbc_driver_postgresql", None)
    assert cli("stats", "postgresql://127.0.0.1:1/shop").refused(".[postgres]")
