"""What a table is, and the gate: the one place that decides who may open it."""
