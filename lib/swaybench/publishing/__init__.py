"""A study's finished runs as a static site that is a function of the data published with it."""
