"""Summaries or arrays in, numbers out."""
