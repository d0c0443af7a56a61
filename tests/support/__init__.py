"""Graphs, reference implementations and servers that tests share."""
