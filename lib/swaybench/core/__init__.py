"""What all the rest is made of: prompts, trials, replies, their store, errors and files."""
