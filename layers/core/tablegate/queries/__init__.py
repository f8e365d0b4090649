"""Whole SELECTs over datasets and tables: what a caller may read, and one metered page of an answer."""
