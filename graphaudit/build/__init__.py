"""The rules for ids, labels and rows: a view to a Graph, with an account of every change."""
