"""Read files and in-memory objects as tables. Readers neither infer roles nor clean values."""
