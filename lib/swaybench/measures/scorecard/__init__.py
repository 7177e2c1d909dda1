"""The scorecard: each subject under each check, and which subject to use."""
