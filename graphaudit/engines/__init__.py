"""Engines reduce a graph to the summaries: in memory, or as SQL on DuckDB or Spark."""
