"""Declared lotteries, checked and rendered as prompts."""
