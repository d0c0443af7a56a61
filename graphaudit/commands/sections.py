"""Table columns, notes and JSON fields that several reports share."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import PurePath
from typing import Any

from graphaudit.commands.result import Failures
from graphaudit.errors import listed, quoted
from graphaudit.measures.catalogue import METRICS
from graphaudit.model import row_accounts
from graphaudit.model.dataset import EDGES
from graphaudit.model.graph import Origin
from graphaudit.model.row_accounts import RowAccount
from graphaudit.privacy import Private, public_path
from graphaudit.render.document import Block, Label, Paragraph, TableBlock

NAME = Label("name", "Dataset")
_MAX_NAMES_SHOWN = 6  # of each list of columns or relations, which keeps the line short
_ROW_NOUNS = {"nodes": "node rows", "edges": "edge rows", "memberships": "membership rows"}
_DROP_REASONS = {
    row_accounts.BLANK_KEY: "dropped for a missing id",
    row_accounts.SKIPPED_ID: "dropped by --skip-id",
    row_accounts.NO_TIME: "dropped for a missing time",
    row_accounts.OUTSIDE_WINDOW: "outside --since and --until",
    row_accounts.OTHER_RELATION: "in other relations",
    row_accounts.REMOVED_EDGE: "dropped as removals or removed edges",
    row_accounts.SELF_LOOP: "dropped as self-loops",
    row_accounts.ZERO_WEIGHT: "dropped for a weight of 0",
}


def row_notes(accounts: Sequence[RowAccount]) -> list[str]:
    """Return a sentence for each table that lost rows, except by routine edge cleaning."""
    routine = {row_accounts.SELF_LOOP, row_accounts.ZERO_WEIGHT}
    if len({account.relation for account in accounts} - {None}) > 1:
        # The rows of another relation, and of a chain's first step, have accounts of their own.
        routine.add(row_accounts.OTHER_RELATION)
        accounts = [account for account in accounts if account.step != 1]
    return [
        _describe_rows(account)
        for account in accounts
        if account.dropped.keys() - routine or (account.table == "nodes" and account.merged)
    ]


def _describe_rows(account: RowAccount) -> str:
    subject = f"{account.rows:,} {_ROW_NOUNS[account.table]}"
    if account.step:
        subject += f" in step {account.step}"
    if account.relation not in (None, EDGES):
        subject += f" of {quoted(account.relation)}"
    outcomes = [f"{account.used:,} used"]
    if account.merged:
        outcomes.append(f"{account.merged:,} merged as repeats")
    outcomes += [f"{count:,} {_DROP_REASONS[reason]}" for reason, count in account.dropped.items()]
    return f"Of {subject}: {', '.join(outcomes)}."


def row_records(accounts: Sequence[RowAccount]) -> list[dict[str, Any]]:
    return [{**asdict(account), "rows": account.rows} for account in accounts]


def label(key: str) -> Label:
    """Return the column heading of a metric, with its LaTeX form."""
    return Label(key, METRICS[key].latex)


def metric_table(
    values: Mapping[str, Any],
    undefined: Mapping[str, str],
    meanings: Mapping[str, str] | None = None,
) -> TableBlock:
    """Return a row for each metric: its key, its value, and its meaning or why it is undefined.

    `meanings` replaces the usual meaning of some keys.
    """
    meanings = {key: METRICS[key].meaning for key in values} | dict(meanings or {})
    rows = [
        [key, value, f"undefined: {undefined[key]}" if value is None else meanings[key]]
        for key, value in values.items()
    ]
    return TableBlock(["key", "value", "meaning"], rows, show_header=False)


def origin_notes(origin: Origin) -> list[str]:
    """Return the sentences that say which files, columns and rows were used."""
    if origin.benchmark:
        return [*column_use_notes(origin), *origin.notes, *row_notes(origin.row_accounts)]
    files = {**origin.files, **{name: keys["edges"] for name, keys in origin.relations.items()}}
    notes: list[str] = []
    if files:
        public = {role: public_path(path) for role, path in files.items()}
        notes.append(Private(_describe_files(files), _describe_files(public)))
    if origin.columns:
        notes.append(_list_by_role("Columns used", origin.columns))
    notes += column_use_notes(origin)
    if origin.passed_over:
        notes.append(f"Passed over: {listed(origin.passed_over, 12)}.")
    return [*notes, *origin.notes, *row_notes(origin.row_accounts)]


def column_use_notes(origin: Origin) -> list[str]:
    """Return the line on the columns and relations in use, and lines on the columns left out."""
    if (use := origin.column_use) is None:
        return []
    other_features = {"given": "as given", "stored": "as stored with the graph", None: "none"}
    features = _first_names(use.features) or other_features[use.feature_source]
    relations = [origin.named_relation] if origin.named_relation else use.relations
    steps = {step for name in relations for step in (name, *name.split(","))}
    times = origin.time_columns
    edge_times = [f"{name}.{column}" for name, column in times.edges.items() if name in steps]
    notes = [
        f"Features: {features}. Node time: {quoted(times.node) if times.node else 'none'}. "
        f"Edge times: {_first_names(edge_times) or 'none'}. Relations: {_first_names(relations)}."
        + (f" Attributes: {_first_names(use.attributes)}." if use.attributes else "")
    ]
    left_out = {"Not examined": origin.unexamined_columns, "Not used": origin.unused_attributes}
    for heading, reasons in left_out.items():
        for reason in dict.fromkeys(reasons.values()):
            names = [name for name, own in reasons.items() if own == reason]
            notes.append(f"{heading}: {_first_names(names)}, as {reason}.")
    return notes


def _first_names(names: Sequence[str]) -> str:
    shown = listed(names[:_MAX_NAMES_SHOWN], _MAX_NAMES_SHOWN)
    hidden = len(names) - _MAX_NAMES_SHOWN
    return f"{shown} and {hidden:,} more" if hidden > 0 else shown


def _describe_files(files: Mapping[str, str]) -> str:
    """List the files by role. Of the tables of one database, only the names are given."""
    databases, _, tables = zip(*(path.rpartition("#") for path in files.values()), strict=True)
    if len(files) == 1 or len(set(databases)) > 1 or not databases[0]:
        return _list_by_role("Files used", files)
    roles = zip(files, tables, strict=True)
    names = ", ".join(table if role == table else f"{role} = {table}" for role, table in roles)
    return f"Tables used in {PurePath(databases[0]).name}: {names}."


def _list_by_role(heading: str, names: Mapping[str, str]) -> str:
    return f"{heading}: {', '.join(f'{role} = {name}' for role, name in names.items())}."


def origin_keys(origin: Origin) -> dict[str, Any]:
    """Return the JSON fields that say how a graph was read."""
    return {
        "files": {} if origin.benchmark else dict(origin.files),
        "relation": origin.relation,
        "passed_over": list(origin.passed_over),
        "columns": dict(origin.columns),
        "input_rows": row_records(origin.row_accounts),
    }


def failure_notes(failures: Failures) -> list[Block]:
    return [
        Paragraph(Private(f"{name} is left out: {error.message}", f"{name} is left out."), "error")
        for name, error in failures
    ]
