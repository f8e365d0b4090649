"""Reading and writing cells, bodies and files."""
