"""The memory engine, which summarises a Graph in blocks of sorted keys, on several threads."""
