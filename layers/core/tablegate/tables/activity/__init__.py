"""The feed, and each write's before and after."""
