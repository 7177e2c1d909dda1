"""Replies that were collected elsewhere."""
