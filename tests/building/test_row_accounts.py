"""Every input row is used, merged or dropped for a counted reason, on every engine."""

import random
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import graphaudit
from graphaudit.errors import InputError

ENGINES = ["memory", "duckdb"]
USERS = 30


def accounts(result):
    return {(a["table"], a["relation"], a["step"]): a for a in result.to_dict()["input_rows"]}


def outcome(account):
    return account["rows"], account["used"], account["merged"], account["dropped"]


def save(frame, stem, suffix):
    path = f"{stem}.{suffix}"
    getattr(frame, f"to_{suffix}")(path, index=False)
    return path


def users(ids=range(USERS), suffix="csv"):
    return save(pd.DataFrame({"user_id": ids, "label": [i % 2 for i in ids]}), "users", suffix)


def by_hand(reasons, keys):
    """The outcome of rows that each have a reason to be dropped, or else a key to merge by."""
    kept = [key for reason, key in zip(reasons, keys, strict=True) if reason is None]
    return len(reasons), len(set(kept)), len(kept) - len(set(kept)), Counter(filter(None, reasons))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("seed", range(4))
def test_edge_and_node_rows_add_up(seed, engine, small_blocks):
    draw, suffix = random.Random(seed), ["csv", "parquet"][seed % 2]
    rows = [
        (
            draw.randrange(USERS + 3),
            draw.randrange(USERS),
            draw.choice([0, 1, 2, 3]),
            draw.choice([None, *range(1, 9)]),
            draw.choice(["pays", "pays", "calls", None]),
        )
        for _ in range(draw.randrange(400, 600))
    ]
    listed = [*range(USERS), *draw.choices(range(USERS), k=9)]

    def reason(source, target, weight, day, kind):
        tests = {
            "skip-id": 7 in (source, target),
            "other-relation": kind != "pays",
            "no-time": day is None,
            "outside-window": day not in range(2, 8),
            "zero-weight": weight == 0,
            "self-loop": source == target,
        }
        return next((name for name, applies in tests.items() if applies), None)

    edges = pd.DataFrame(rows, columns=["src", "dst", "amount", "day", "kind"])
    options = {"weight_col": "amount", "type_col": "kind", "relation": "pays", "skip_id": 7}
    options |= {"time_col": "day", "since": 2, "until": 8, "engine": engine}
    result = graphaudit.stats(save(edges, "edges", suffix), users(listed, suffix), **options)
    counted = accounts(result)
    expected = by_hand([reason(*row) for row in rows], [frozenset(row[:2]) for row in rows])
    assert outcome(counted["edges", "pays", None]) == expected
    assert expected[1] == result.edges
    skipped = ["skip-id" if node == 7 else None for node in listed]
    assert outcome(counted["nodes", None, None]) == by_hand(skipped, listed)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("dtype", ["Int64", "string"])
def test_membership_rows_add_up_in_relations_and_chains(dtype, suffix, engine, small_blocks):
    draw = random.Random(dtype + suffix)
    logins = [(draw.randrange(USERS + 3), draw.choice([None, *range(12)])) for _ in range(300)]
    makers = [(device, draw.choice([None, 1, 2])) for device in range(12)]
    for stem, rows, columns in (
        ("logins", logins, ["user", "device"]),
        ("makers", makers, ["device", "maker"]),
    ):
        save(pd.DataFrame(rows, columns=columns, dtype="Int64").astype(dtype), stem, suffix)
    Path("shop.yaml").write_text(
        f"labels: {users()}\nnode_type: user\nrelations:\n"
        f"  logins: {{edges: logins.{suffix}, from: user, to: device}}\n"
        f"  makers: {{edges: makers.{suffix}, from: device, to: maker}}\n"
    )
    counted = accounts(graphaudit.relations("shop.yaml", engine=engine))
    blank = ["blank-key" if device is None else None for _, device in logins]
    assert outcome(counted["memberships", "logins", None]) == by_hand(blank, logins)
    for step, rows in enumerate((logins, makers), 1):
        blanks = sum(end is None for _, end in rows)
        expected = (len(rows), len(rows) - blanks, 0, {"blank-key": blanks})
        assert outcome(counted["memberships", "logins,makers", step]) == expected


def countries(values):
    """600 rows, of which the first value has 160."""
    column = [values[0]] * 160 + [values[1 + i % (len(values) - 1)] for i in range(440)]
    lines = [f"{user},{value}\n" for user, value in enumerate(column)]
    Path("lives.csv").write_text("user_id,country\n" + "".join(lines))
    return "lives.csv", "--labels", users(range(600)), "--via", "country"


@pytest.mark.parametrize("engine", ENGINES)
def test_namibia_is_a_question_and_each_answer_is_followed(cli, engine):
    command = ("stats", *countries(["NA", "DE", "FR"]), "--engine", engine, "--format", "json")
    assert cli(*command).refused("'NA'", "'country'", "--skip-id 'NA'", "--missing none")
    for answer, dropped in [
        (["--missing", "none"], {}),
        (["--exact-ids"], {}),
        (["--skip-id", "NA"], {"skip-id": 160}),
        (["--missing", "NA"], {"blank-key": 160}),
    ]:
        result = cli(*command, *answer).json
        used = 600 - sum(dropped.values())
        assert result["edges"] == used
        assert outcome(result["input_rows"][1]) == (600, used, 0, dropped)


@pytest.mark.parametrize("values", [["", "DE", "FR"], ["NULL", "DE", "FR"], ["NA", 1, 2]])
@pytest.mark.parametrize("command", ["stats", "relations", "check", "signal"])
def test_a_missing_key_is_dropped_and_counted(cli, command, values):
    text = " ".join(cli(command, *countries(values)).out.split())
    assert "Of 600 membership rows of 'country': 440 used, 160 dropped for a missing id." in text


def test_a_card_keeps_its_reading_of_na_and_counts_the_rows():
    countries(["NA", "DE", "FR"])
    Path("card.yaml").write_text("edges: lives.csv\nlabels: users.csv\nvia: country\n")
    counted = accounts(graphaudit.stats("card.yaml"))
    assert outcome(counted["memberships", "country", None]) == (600, 440, 0, {"blank-key": 160})
    with pytest.raises(InputError, match="'NA'"):
        graphaudit.stats("lives.csv", "users.csv", via="country")


def test_a_projection_and_a_loaded_graph_keep_the_account():
    countries(["", "DE", "FR"])
    graph = graphaudit.load("lives.csv", "users.csv", via="country")
    counted = accounts(graphaudit.stats(graph, projection="pairs"))
    assert outcome(counted["memberships", "country", None]) == (600, 440, 0, {"blank-key": 160})
