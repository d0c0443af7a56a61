"""The models behind `signal`, `probe` and `suspects`. Only `gnn` imports torch."""
