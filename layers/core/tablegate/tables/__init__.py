"""Typed tables that can be written, and never deleted from. docs/developing.md has the folders' order."""
