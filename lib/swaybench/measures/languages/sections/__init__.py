"""The sections of the language chapter."""
