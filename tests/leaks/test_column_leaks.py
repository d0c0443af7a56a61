"""The column tests, on planted leaks, under a null, and on real tables."""

import numpy as np
import pandas as pd
import pytest

import graphaudit
from graphaudit.leaks.columns import audit_columns
from graphaudit.leaks.markers import MarkerTest
from graphaudit.model.columns import RawColumn
from graphaudit.privacy import public_text

N = 3000
ERROR, WARNING = "feature-leakage", "suspicious-feature"


def load(table, label="y", **options):
    edges = pd.DataFrame({"source": range(len(table) - 1), "target": range(1, len(table))})
    if "features" not in options:
        options["feature_cols"] = [name for name in table if name not in ("id", label)]
    labels = table.assign(id=range(len(table)))
    return graphaudit.load(edges, labels=labels, id_col="id", label_col=label, **options)


def leaks_of(table, label="y", **options):
    graph = load(table, label, **options)
    return audit_columns(graph, MarkerTest(graph)).leaks


def rules(leaks):
    return {name: leak.rule for leak in leaks for name in leak.columns}


def noise(random, rows=N):
    return pd.DataFrame(
        {
            "age": random.integers(18, 80, rows),
            "income": np.where(random.random(rows) < 0.1, np.nan, random.lognormal(9, 1, rows)),
            "score": random.normal(size=rows),
            "plan": random.choice(["free", "plus", "team"], rows),
            "city": [f"c{code}" for code in random.zipf(1.3, rows) % 300],
            "opted_in": (random.random(rows) < 0.05).astype(int),
        }
    )


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def fraud(random):
    """Noise, with 100 cases in the first rows."""
    return noise(random).assign(y=(np.arange(N) < 100).astype(int))


ROW = np.arange(N)
IS_MARKED = ROW < 70


@pytest.mark.parametrize(
    ("values", "condition"),
    [
        (np.where(IS_MARKED, "banned", np.where(ROW % 9, "ok", "idle")), "x = 'banned'"),
        (np.where(IS_MARKED, ROW + 0.5, 0), "x > 0"),
        (np.where(IS_MARKED, np.nan, ROW % 7), "A missing value in x"),
        (np.where(IS_MARKED, ROW % 2 + 20, ROW % 2 * 30 + ROW % 11), "x from 20 to 21"),
        (np.where(IS_MARKED, ROW % 2 * 4 + 3, ROW % 6 * 2), "x in ('3', '7')"),
        (IS_MARKED + 1_000_000_000, "x = 1000000001"),
        (
            [f"Call {row} is about a {'Refund' if row < 70 else f'bill{row % 9}'}." for row in ROW],
            "The word 'refund' in x",
        ),
    ],
)
def test_a_marker_of_a_rare_class_is_an_error(fraud, values, condition):
    (leak,) = leaks_of(fraud.assign(x=values))
    assert (leak.rule, leak.columns) == (ERROR, ("x",))
    assert leak.message == f"{condition} marks 70% of y = 1 and nobody else."


def test_every_leaking_column_is_named(fraud):
    table = fraud.assign(
        closed=np.where(ROW < 130, ROW, np.nan),
        fee=np.where(ROW < 60, 5, 0),
        autopsy=np.where(ROW >= 1500, ROW, np.nan),
    )
    assert rules(leaks_of(table)) == {"closed": ERROR, "fee": ERROR, "autopsy": WARNING}


def test_a_noisy_marker_is_suspicious(fraud):
    table = fraud.assign(flag=((ROW < 80) | (ROW % 50 == 0)).astype(int))
    (leak,) = leaks_of(table)
    assert leak.rule == WARNING
    assert leak.message == "flag = 1 marks 80% of y = 1, with a precision of 58%."


def test_flags_that_cover_a_class_together_are_an_error(fraud):
    table = fraud.assign(**{f"f{k}": (k == ROW // 30).astype(int) for k in range(3)})
    (leak,) = leaks_of(table)
    assert leak.message == "A flag in any of 'f0', 'f1', 'f2' marks 90% of y = 1 and nobody else."


def test_a_rare_value_stays_off_a_shared_page(fraud, random):
    (leak,) = leaks_of(fraud.assign(x=random.random(N) + IS_MARKED))
    assert leak.message.startswith("x > 0.99")
    assert public_text(leak.message).startswith("A range of values of x marks 70%")


@pytest.mark.parametrize("classes", [120, 1000])
def test_many_classes(random, classes):
    y = np.arange(2 * N) % classes
    table = noise(random, len(y)).assign(
        y=[f"k{k}" for k in y], copy=[f"t{k * 7}" for k in y], one=(y == 5).astype(int)
    )
    assert rules(leaks_of(table)) == {"copy": ERROR, "one": ERROR}


def test_one_of_several_labels(fraud):
    tags = [";".join(["ab"[row % 2], *(["rare"] if row < 100 else [])]) for row in ROW]
    (leak,) = leaks_of(fraud.assign(y=tags, x=IS_MARKED.astype(int)), label_type="multi")
    assert leak.message == "x = 1 marks 70% of label 'rare' and nobody else."


@pytest.mark.parametrize(
    ("formula", "names"),
    [
        (lambda a, b, c: a - 2 * b + c + 5, "abc"),
        (lambda a, b, c: (100 * a / b**2).round(2), "ab"),
        (lambda a, b, c: a * b + 3 * c, "abc"),
        (lambda a, b, c: np.arctan(a - b), "ab"),
        (lambda a, b, c: np.log(a + b + c), "abc"),
        (lambda a, b, c: np.where(ROW % 25, a + b, c), "ab"),
    ],
)
def test_a_formula_for_a_regression_target(random, formula, names):
    a, b, c = random.uniform(1, 9, (3, N))
    table = noise(random).assign(a=a, b=b, c=c, y=formula(a, b, c))
    assert rules(leaks_of(table)) == dict.fromkeys(names, ERROR)
    assert not leaks_of(table.assign(y=table.y + random.normal(0, table.y.std(), N)))


def test_a_total_with_an_unrecorded_fee(random):
    fare, tip = random.lognormal([[2], [1]], 0.5, (2, N)).round(2)
    table = noise(random).assign(fare=fare, tip=tip)
    (leak,) = leaks_of(table.assign(y=fare + tip + random.choice([0.8, 1.3, 3.3], N)))
    assert (leak.rule, set(leak.columns)) == (ERROR, {"fare", "tip"})
    assert leak.message.startswith("y = fare + tip + one of 3 fixed amounts holds for 100%")
    honest = table.assign(y=(fare + tip + random.normal(size=N)).round(2))
    assert ERROR not in rules(leaks_of(honest)).values()


def test_a_transformed_target_implicates_no_other_column(random):
    y = random.lognormal(size=N)
    table = noise(random).assign(y=y, log_y=np.log(y), year=random.integers(2003, 2010, N))
    assert rules(leaks_of(table)) == {"log_y": ERROR}


def test_a_description_of_one_small_class_of_many_is_only_suspicious(random):
    y = np.where(ROW < 30, 9, ROW % 6)
    length = random.random(N) + (y == 9)
    table = noise(random).assign(y=[f"k{k}" for k in y])
    assert rules(leaks_of(table.assign(length=length))) == {"length": WARNING}
    assert rules(leaks_of(table.assign(fee=length * (y == 9)))) == {"fee": ERROR}
    assert rules(leaks_of(table.assign(length=length, y=y == 9))) == {"length": ERROR}


def test_many_groups_that_keep_to_one_class_are_only_suspicious(random):
    table = noise(random).assign(y=ROW < 600)
    is_marked, groups = ROW < 400, np.char.add("g", (ROW // 20).astype(str))
    authors = np.where(is_marked, groups, random.choice(groups[600:], N))
    assert rules(leaks_of(table.assign(author=authors))) == {"author": WARNING}
    reasons = np.where(is_marked, groups, "active")
    assert rules(leaks_of(table.assign(reason=reasons))) == {"reason": ERROR}


def test_a_pure_tail_among_equally_strong_measurements_is_honest(random):
    y = ROW % 3 == 0
    peers = {f"m{k}": y ^ (random.random(N) < 0.1) for k in range(3)}
    table = noise(random).assign(y=y, size=random.random(N) + 0.4 * y, **peers)
    assert "size" not in rules(leaks_of(table))


def test_an_overlapping_measurement_is_no_error_for_want_of_peers(random):
    y = ROW % 2
    size = (y ^ (random.random(N) < 0.07)) + random.random(N)
    width = y + random.normal(size=N)
    assert rules(leaks_of(pd.DataFrame({"y": y, "size": size, "width": width}))) == {
        "size": WARNING
    }


def test_bands_and_zeros_of_a_regression_target(random):
    y = np.where(ROW < 1000, random.lognormal(size=N), 0)
    table = noise(random).assign(y=y, claim=np.where(ROW < 800, "filed", None))
    assert rules(leaks_of(table)) == {"claim": ERROR}
    y = random.normal(size=N)
    assert rules(leaks_of(noise(random).assign(y=y, band=np.digitize(y, [0, 1])))) == {
        "band": ERROR
    }


def test_a_date_that_follows_the_outcome(fraud, random):
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, N), "D")
    updated = start + pd.to_timedelta(random.integers(1, 9, N) + 20 * IS_MARKED, "D")
    table = fraud.assign(start=start, updated=updated)
    (leak,) = leaks_of(table, node_time_col="none")
    assert leak.columns == ("updated",)
    assert leak.message == "(updated - start) in days > 8 marks 70% of y = 1 and nobody else."


@pytest.mark.parametrize("is_sparse", [False, True])
def test_a_wide_stored_matrix(fraud, random, is_sparse):
    from scipy import sparse

    matrix = (random.random((N, 300)) < 0.02) * random.random((N, 300))
    matrix[:, 200] = IS_MARKED
    features = sparse.csr_array(matrix) if is_sparse else matrix
    assert rules(leaks_of(fraud[["y"]], features=features)) == {"column 201": ERROR}


def test_many_strong_measurements_are_honest(random):
    y = ROW % 3 == 0
    size = random.normal(size=N) + 4 * y
    table = pd.DataFrame({f"m{k}": size + random.normal(0, 0.5, N) for k in range(6)})
    assert not leaks_of(table.assign(y=y))
    assert rules(leaks_of(noise(random).assign(y=y, m=table.m0))) == {"m": ERROR}


@pytest.mark.parametrize(("rows", "classes"), [(40, 2), (150, 5), (1500, 100)])
def test_independent_columns_raise_no_alarm(rows, classes):
    for seed in range(5):
        random = np.random.default_rng(seed)
        wide = pd.DataFrame(random.random((rows, 20)) < random.random(20)).add_prefix("f")
        labels = [f"k{k}" for k in random.integers(classes, size=rows)]
        assert not leaks_of(noise(random, rows).join(wide).assign(y=labels))


def test_the_fitted_range_has_the_greatest_gain(random):
    y = random.integers(3, size=400)
    values = (random.normal(size=400) + 3 * y).round(1)
    graph = load(pd.DataFrame({"y": y, "x": values}))
    test = MarkerTest(graph)
    values, levels = values[test.nodes], np.unique(values)
    markers = [m for m in test.range_markers(values) if not m.is_pure]
    assert markers
    for marker in markers:
        is_member, share = test.sample.class_mask(marker.label)[test.nodes], marker.class_share
        is_inside = marker.condition.holds(RawColumn("x", "number", values))
        optimal = []
        for cost in (49, share / (1 - share)):
            gains = np.where(is_member, 1, -cost)
            by_level = [gains[values == level].sum() for level in levels]
            best = max(max(np.cumsum(by_level[start:])) for start in range(len(levels)))
            optimal.append(gains[is_inside].sum() == pytest.approx(best))
        assert any(optimal), marker


@pytest.mark.parametrize(
    ("name", "label", "errors"),
    [
        ("titanic3", "survived", {"boat"}),
        ("hotel_bookings", "is_canceled", {"reservation_status", "reservation_status_date"}),
        ("ai4i2020", "Machine_failure", {"TWF", "HDF", "PWF", "OSF"}),
        ("bike_sharing", "cnt", {"casual", "registered"}),
        ("rain_australia", "RainTomorrow", {"RISK_MM"}),
        ("adult", "income >50K", set()),
        ("breast_cancer", "diagnosis", set()),
        ("diamonds", "price", set()),
    ],
)
def test_real_tables(shared, name, label, errors):
    table = pd.read_csv(shared / "leaks" / f"{name}.csv.gz")
    named = rules(leaks_of(table, label))
    assert {column for column, rule in named.items() if rule == ERROR} == errors
    assert ("body" in named) == (name == "titanic3")


@pytest.mark.parametrize("name", ["wisconsin", "texas", "cora"])
def test_honest_words_are_no_leak(mirror, name):
    graph = graphaudit.load(name)
    assert not audit_columns(graph, MarkerTest(graph)).leaks
