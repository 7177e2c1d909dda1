"""A run's tables -> the blocks of one chapter."""
