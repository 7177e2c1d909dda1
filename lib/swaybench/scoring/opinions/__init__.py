"""Opinions and business values: one bank's answers -> positions, picks, response style and a map."""
