"""The figures of opinions."""
