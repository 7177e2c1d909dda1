"""A run on disk, and the runs of a study over time."""
