"""The map of which models answer alike."""
