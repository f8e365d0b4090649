"""Changing a table's structure."""
