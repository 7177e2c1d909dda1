"""Blocks, the plot style and the templates that every chapter is made of."""
