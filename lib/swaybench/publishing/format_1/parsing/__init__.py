"""Release 0.1's readers, as they were."""
