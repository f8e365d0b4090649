"""Taking writes back: one, many, or all since a moment."""
