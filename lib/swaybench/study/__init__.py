"""Study files: what to ask, of which models."""
