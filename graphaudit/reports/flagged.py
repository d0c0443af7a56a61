"""Every node that a rule flagged, as one table."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit.kernels import arrays
from graphaudit.model.findings import Finding
from graphaudit.model.id_order import id_order


def flagged_nodes(findings: Iterable[tuple[str, Finding]]) -> Any:
    """A finding about edge rows flags their sources, with the target as `other`."""
    tables = [table for name, finding in findings for table in _rows(name, finding)]
    if not tables:
        titles = ("name", "id", "rule", "severity", "group", "other")
        return pa.table({title: pa.array([], pa.string()) for title in titles})
    for title in ("id", "other"):
        if len({table[title].type for table in tables} - {pa.null()}) > 1:
            at = tables[0].column_names.index(title)
            tables = [t.set_column(at, title, t[title].cast(pa.large_string())) for t in tables]
    return pa.concat_tables(tables, promote_options="default")


def _rows(name: str, finding: Finding) -> Iterator[Any]:
    if not (count := finding.count):
        return
    rows = finding.rows
    ids = finding.nodes if rows is None else rows.source
    columns = {
        "name": pa.repeat(name, count),
        "id": ids,
        "rule": pa.repeat(finding.rule, count),
        "severity": pa.repeat("waived" if finding.waived else finding.severity, count),
        "group": pa.nulls(count, pa.int64()) if finding.groups is None else finding.groups,
        "other": pa.nulls(count) if rows is None else rows.target,
    }
    order = id_order(ids)
    if finding.groups is not None:
        order = order[np.argsort(finding.groups[order], kind="stable")]
    yield pa.table(columns).take(arrays.to_arrow(order))
