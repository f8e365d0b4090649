"""The feed, each write's before and after, and undo."""
