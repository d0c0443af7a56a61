"""Bytes to tables, one module for each format."""
