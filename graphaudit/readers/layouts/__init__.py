"""Folders whose files have fixed roles."""
