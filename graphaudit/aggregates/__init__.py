"""Named graph features for a tabular model: statistics of each node's neighbours and edges.

`aggregator.Aggregates` is the entry point, and `columns` describes what it returns.
"""
