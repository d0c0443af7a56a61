"""Leaks in pairs of columns, and what each command says about a leak."""

import numpy as np
import pandas as pd
import pytest

import graphaudit
from graphaudit.errors import GraphAuditError
from graphaudit.leaks.audit import find_leaks
from graphaudit.privacy import public_text

N = 600
ROW = np.arange(N)
IS_FRAUD = ROW % 5 == 0
LABEL = {"label_col": "is_fraud"}
LINKS = pd.DataFrame({"source": ROW[:-5], "target": ROW[5:]})[::3]


@pytest.fixture(scope="module")
def claims(tmp_path_factory):
    """A folder in which a garage and the column `handler` give fraud away."""
    folder, random = tmp_path_factory.mktemp("claims"), np.random.default_rng(0)
    ids = np.array([f"C{number}" for number in random.permutation(N)])
    handlers = np.where(IS_FRAUD, random.integers(40, 44, N), random.integers(0, 40, N))
    garages = np.where(IS_FRAUD, 999, random.integers(0, 30, N))
    customers = {
        "customer_id": ids,
        "is_fraud": IS_FRAUD.astype(int),
        "handler": [f"H{number}" for number in handlers],
        "postcode": [f"Z{number}" for number in random.integers(0, 150, N)],
    }
    tables = {
        "customers": customers,
        "links": {"customer_id": ids[LINKS.source], "linked_customer_id": ids[LINKS.target]},
        "payments": {
            "payment_id": ROW,
            "customer_id": ids,
            "garage_id": [f"G{g}" for g in garages],
        },
    }
    for name, columns in tables.items():
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False)
    return folder


@pytest.mark.parametrize("sign", ["/", "-", "="])
def test_a_ratio_or_difference_that_marks_a_class(sign):
    random = np.random.default_rng(0)
    amount, noise = random.lognormal(8, 1, N), random.uniform(0.9, 1.1, N)
    reserve = {
        "/": amount * (noise + 0.4 * IS_FRAUD),
        "-": amount + 10 * (noise + 0.4 * IS_FRAUD),
        "=": amount * np.where(IS_FRAUD, 1, random.choice([0.8, 1.2], N) * noise),
    }[sign]
    table = pd.DataFrame(random.normal(size=(N, 6)), columns=list("abcdef"))
    table = table.assign(id=ROW, amount=amount, reserve=reserve)

    def leaks(labels):
        nodes = table.assign(is_fraud=labels)
        graph = graphaudit.load(
            LINKS, nodes, feature_cols=[*"abcdef", "amount", "reserve"], **LABEL
        )
        return find_leaks(graph, fit_models=False).leaks

    (leak,) = leaks(IS_FRAUD)
    assert (leak.rule, set(leak.columns)) == ("suspicious-feature", {"amount", "reserve"})
    assert not leaks(random.permutation(IS_FRAUD))


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
def test_check_names_a_shared_node_and_tests_the_id_like_columns(claims, engine):
    result = graphaudit.check(claims, engine=engine, **LABEL)
    (leak,) = result.leak_audit.of_rule("relation-leakage")
    assert leak.message.startswith("Being linked to garage_id = 'G999' in 'payments' marks 100%")
    assert "G999" not in public_text(leak.message)
    assert set(result.leak_audit.relations) == {"links", "payments", "handler", "postcode"}
    assert set(result.relations) == {"links", "payments"}


def test_relations_recommends_no_leak(claims):
    ranking = graphaudit.relations(claims, **LABEL)
    assert {row.name for row in ranking if row.leaks} == {"handler", "payments"}
    assert ranking.conclusion.startswith("Build on 'links'.")


def test_fix_names_what_it_dropped(claims, tmp_path):
    result = graphaudit.fix(claims, tmp_path / "clean", drop_leaks=True, **LABEL)
    text = " ".join(result.render().split())
    assert "Columns dropped as leaks: 'handler'. Relations dropped as leaks: 'payments'." in text
    assert "Features: 'postcode'." in text


def test_diff_offers_commands_that_name_both_versions(claims, tmp_path):
    graphaudit.fix(claims, copy := tmp_path / "copy", **LABEL)
    for old, new in ((claims, copy), (copy, claims)):
        with pytest.raises(GraphAuditError) as refusal:
            graphaudit.diff(old, new)
        assert refusal.value.choices[0] == f"{old} {new} --label-col is_fraud"
