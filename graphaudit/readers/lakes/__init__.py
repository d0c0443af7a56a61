"""Delta and Iceberg tables, whose metadata says which rows of their parquet files exist."""
