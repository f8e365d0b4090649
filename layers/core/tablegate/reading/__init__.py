"""People's files, for datasets and tables alike: where the table is in one, and how its values are spelled.

`files.open_table` gives a file's columns as they are written, `evidence.Judge` decides on each one's spelling, and
`spelled` applies it. What could be read in two ways is a Refusal that names the line, the value and the way on.
"""
