"""The table tools' functions."""
