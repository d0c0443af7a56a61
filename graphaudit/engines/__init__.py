"""Engines reduce a graph to summaries, either in memory or with SQL on DuckDB or Spark."""
