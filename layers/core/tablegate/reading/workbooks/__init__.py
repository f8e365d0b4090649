"""Workbooks. A cell's own type decides: a date is a date in any language, and text stays text.

Each container has a reader that gives a `sheets.Book`. What a number format means is in `formats` alone, and how a
value becomes text is in `cells`, so a sheet reads the same however it was saved.
"""
