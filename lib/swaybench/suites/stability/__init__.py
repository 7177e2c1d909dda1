"""Stability under rewording, on the bundled bank."""
