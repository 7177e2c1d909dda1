"""The analyst's own sheet of questions, and what each model answered."""
