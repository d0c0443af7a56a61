"""Graphs, literal implementations and servers that tests share."""
