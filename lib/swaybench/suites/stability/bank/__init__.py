"""Declared scenarios, checked and rendered as prompts."""
