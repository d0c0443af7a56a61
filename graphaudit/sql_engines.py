"""Starting DuckDB or Spark on a view, with the same verification as a graph in memory."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from graphaudit import progress
from graphaudit.build.memberships import TooManyPairs
from graphaudit.engines.base import Engine
from graphaudit.model.dataset import View
from graphaudit.sources import count_checks
from graphaudit.sources.source import Source


@contextmanager
def connect(
    source: Source, view: View, name: str, master: str | None, skipped: Collection[str]
) -> Iterator[Iterator[Engine]]:
    """Connect to DuckDB or Spark, and provide an engine for each relation that is not skipped."""
    from graphaudit.engines.sql import duck, spark
    from graphaudit.engines.sql.backend import Backend
    from graphaudit.engines.sql.engine import SqlEngine

    def start(backend: Backend, relation: View) -> Engine:
        with count_checks.rejecting_bad_files(source):
            if name == "duckdb":
                _verify_page_checksums(relation)
            engine = SqlEngine(backend, relation, source.all_options, view)
            profile = engine.profile
            count_checks.check_counts(
                source, nodes=profile.nodes, edges=profile.edges, classes=len(profile.classes)
            )
        return engine

    def start_each(backend: Backend) -> Iterator[Engine]:
        if len(view.routes) == 1:
            yield start(backend, view)
            return
        for relation in (name for name in view.routes if name not in skipped):
            try:
                yield start(backend, view.along(relation))
            except TooManyPairs as error:
                progress.notice(f"{error.message} It is left out.")

    with duck.connect() if name == "duckdb" else spark.connect(master) as backend:
        yield start_each(backend)


def _verify_page_checksums(view: View) -> None:
    """Refuse damaged parquet files that DuckDB would read directly, since it ignores checksums."""
    from graphaudit.readers.formats.columnar import verify_checksums

    scans = [step.scan for step in view.route.steps]
    # DuckDB reads labels that are in the edge rows. A node table goes through our own readers.
    if view.nodes.target_columns:
        scans.append(view.nodes.scan)
    for scan in scans:
        if scan and not scan.is_on_spark:
            for path in scan.table:
                verify_checksums(Path(path), scan.columns.values())
