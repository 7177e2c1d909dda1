"""Going from any number in a run down to the prompts and replies behind it."""
