"""Counts, tests, intervals and the verdict: arrays in, numbers out."""
