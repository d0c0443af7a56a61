"""Read the tables of a PostgreSQL database through ADBC."""
