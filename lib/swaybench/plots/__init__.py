"""A table to a matplotlib figure."""
