"""Positions on the axes, picks and the similarity map."""
