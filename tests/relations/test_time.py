"""Windows and periods, under dates as people write them."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

import graphaudit

RNG = np.random.default_rng(0)
EDGES, LABELS = RNG.integers(30, size=(400, 2)), RNG.integers(2, size=30)
TIMES = pd.Series(
    pd.Timestamp("2025-01-01") + pd.to_timedelta(RNG.integers(90 * 24, size=400), "h")
)
FEBRUARY = graphaudit.stats(EDGES[TIMES.dt.month == 2], LABELS).measures
IN_TOKYO = TIMES.dt.tz_localize("UTC").dt.tz_convert("+09:00")
FORMS = {
    "timestamps": TIMES,
    "with a zone": IN_TOKYO,
    "dates": TIMES.dt.date,
    "text with a zone": IN_TOKYO.astype(str),
    "mixed zones": IN_TOKYO.astype(str).where(np.arange(400) % 2 == 0, TIMES.astype(str)),
    "compact": TIMES.dt.strftime("%Y%m%d").astype(int),
    **{
        form: TIMES.dt.strftime(form)
        for form in ("%FT%T.%fZ", "%F %T UTC", "%Y/%m/%d", "%d.%m.%Y %H:%M", "%-m/%-d/%Y %-I:%M %p")
    },
}


def frame(times):
    return pd.DataFrame(EDGES, columns=["src", "dst"]).assign(at=times)


@pytest.mark.parametrize("form", FORMS)
def test_a_window_and_a_period_hold_the_same_rows(form):
    edges = frame(FORMS[form])
    window = graphaudit.stats(edges, LABELS, time_col="at", since="2025-02", until=date(2025, 3, 1))
    periods = graphaudit.stats(edges, LABELS, time_col="at", every="month").periods.rows
    assert [row.start for row in periods] == ["2025-01", "2025-02", "2025-03"]
    assert window.measures == pytest.approx(FEBRUARY) == periods[1].measures


def test_twelve_hour_times_weeks_and_missing_times():
    edges = frame(TIMES.dt.strftime("%F %I:%M %p").where(TIMES.dt.month < 3, ""))
    found = graphaudit.stats(edges, LABELS, time_col="at", every="6h")
    counts = TIMES[TIMES.dt.month < 3].dt.floor("6h").value_counts().sort_index()
    assert {row.start: row.rows for row in found.periods.rows} == {
        f"{start:%F %H:%M}": count for start, count in counts.items()
    }
    assert f"no period: {(TIMES.dt.month == 3).sum()}" in found.render()
    assert (
        graphaudit.stats(edges, LABELS, time_col="at", every="week").periods.rows[0].start
        == "2024-12-30"
    )


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
@pytest.mark.parametrize("via", [None, "device"])
def test_plain_numbers(engine, via):
    edges, expected = (
        frame(np.arange(400)),
        graphaudit.stats(EDGES[100:200], LABELS, via=via).measures,
    )
    found = graphaudit.stats(
        edges, LABELS, time_col="at", since=100, until=200, engine=engine, via=via
    )
    by_period = graphaudit.stats(edges, LABELS, time_col="at", every=100, via=via).periods.rows[1]
    assert found.measures == pytest.approx(expected) == by_period.measures


def test_without_edge_times_an_edge_is_as_old_as_its_later_end():
    nodes = pd.DataFrame({"id": range(30), "year": 2000 + np.arange(30), "label": LABELS})
    first = graphaudit.stats(EDGES, nodes, node_time_col="year", every=20).periods.rows[0]
    assert first.measures == pytest.approx(
        graphaudit.stats(EDGES[EDGES.max(axis=1) < 20], LABELS).measures
    )


@pytest.mark.parametrize(
    ("times", "options", "words"),
    [
        (["03/04/2025"] * 400, {}, "day and month could be swapped"),
        (["2025-01-01"] * 399 + ["soon"], {}, "row 400: 'soon'"),
        (TIMES, {"since": "03/04/2025"}, "--since cannot be"),
        (TIMES, {"every": 5}, "needs a unit"),
        (TIMES, {"every": "fortnight"}, "--every cannot be"),
        (np.arange(400), {"every": "year"}, "do not look like seconds"),
        (np.arange(400), {"until": "2025-01-01"}, "plain numbers"),
        (TIMES, {"time_col": None, "since": "2025"}, "--time-col"),
    ],
)
def test_refusals(times, options, words):
    with pytest.raises(graphaudit.GraphAuditError, match=words):
        graphaudit.stats(frame(times), LABELS, **{"time_col": "at"} | options)


def test_lunch_at_school(shared):
    found = graphaudit.stats(
        shared / "real/sociopatterns-school", label_col=2, time_col=1, every="hour"
    )
    within = {int(row.start) // 3600: row.rows_within for row in found.periods.rows}
    assert within[9] > 0.8 and within[12] == pytest.approx(0.4, abs=0.05)
    assert "<polyline" in found.render("html")
