"""Each tool's contract, the one rule for who may use it, and the Call that tools, pages and commands work in."""
