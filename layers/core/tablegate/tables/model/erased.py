"""What stands where an erasure has taken a value out of a text."""

from tablegate.sql.quoting import quote_text

GONE = "[erased]"
GONE_IN_SQL = quote_text(GONE)
NAMES_ERASED = f"A value that it named has been erased, and {GONE_IN_SQL} stands in its place."
