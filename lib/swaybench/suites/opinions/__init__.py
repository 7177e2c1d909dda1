"""Opinions and business values."""
