"""Repairing a dataset: deciding what to change, and writing a copy with a ledger."""
