"""Making spaces and tables, proposing them, and handing them over."""
