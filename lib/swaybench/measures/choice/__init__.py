"""Choosing a model: a loss on each item, who is ruled out, and who can be told apart."""
