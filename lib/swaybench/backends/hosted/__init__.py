"""Models behind an HTTP API: one prompt in, one reply or one named failure out."""
