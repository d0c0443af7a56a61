"""The reduction as SQL, written once for DuckDB and Spark."""
