"""Choosing a model: a loss on each item, who is ruled out, and who can be told apart."""

from swaybench.scoring.choice.tables import EARLIER_TABLES, score_choice

__all__ = ["EARLIER_TABLES", "score_choice"]
