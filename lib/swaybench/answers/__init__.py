"""A reply to a choice, or to a named loss."""
