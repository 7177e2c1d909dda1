"""Drift from a baseline run, and a study over time."""
