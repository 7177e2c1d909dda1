"""Files to checked questions to prompts."""
