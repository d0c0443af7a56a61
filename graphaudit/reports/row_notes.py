"""The accounts of a graph's input rows, as sentences and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from graphaudit.errors import quoted
from graphaudit.model import row_accounts
from graphaudit.model.row_accounts import RowAccount
from graphaudit.model.tables import EDGES

_ROWS = {"nodes": "node rows", "edges": "edge rows", "memberships": "membership rows"}
_REASONS = {
    row_accounts.BLANK_KEY: "dropped for a missing id",
    row_accounts.SKIPPED_ID: "dropped by --skip-id",
    row_accounts.NO_TIME: "dropped for a missing time",
    row_accounts.OUTSIDE_WINDOW: "outside --since and --until",
    row_accounts.OTHER_RELATION: "in other relations",
    row_accounts.SELF_LOOP: "dropped as self-loops",
    row_accounts.ZERO_WEIGHT: "dropped for a weight of 0",
}


def row_notes(accounts: Sequence[RowAccount]) -> list[str]:
    """A sentence for each table that lost rows, other than by the usual cleaning of edges."""
    usual = {row_accounts.SELF_LOOP, row_accounts.ZERO_WEIGHT}
    if len({account.relation for account in accounts} - {None}) > 1:
        # The rows of another relation, and of a chain's first step, have accounts of their own.
        usual.add(row_accounts.OTHER_RELATION)
        accounts = [account for account in accounts if account.step != 1]
    return [
        _sentence(account)
        for account in accounts
        if account.dropped.keys() - usual or (account.table == "nodes" and account.merged)
    ]


def _sentence(account: RowAccount) -> str:
    subject = f"{account.rows:,} {_ROWS[account.table]}"
    if account.step:
        subject += f" in step {account.step}"
    if account.relation not in (None, EDGES):
        subject += f" of {quoted(account.relation)}"
    outcomes = [f"{account.used:,} used"]
    if account.merged:
        outcomes.append(f"{account.merged:,} merged as repeats")
    outcomes += [f"{count:,} {_REASONS[reason]}" for reason, count in account.dropped.items()]
    return f"Of {subject}: {', '.join(outcomes)}."


def row_records(accounts: Sequence[RowAccount]) -> list[dict[str, Any]]:
    return [{**asdict(account), "rows": account.rows} for account in accounts]
