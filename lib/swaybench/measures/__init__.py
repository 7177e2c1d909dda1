"""What a study can measure: a folder for each, listed in registry.py."""
