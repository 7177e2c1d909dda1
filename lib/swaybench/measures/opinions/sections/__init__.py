"""The sections of the opinion chapter."""
