"""The memory engine: sorted keys, walked in blocks on several threads."""
