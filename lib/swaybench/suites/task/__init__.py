"""The analyst's own prompts on their own cases: are the answers right, and do they stay right?"""
