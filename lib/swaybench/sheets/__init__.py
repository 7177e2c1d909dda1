"""Spreadsheets that people save: their own questions, and replies collected elsewhere."""
