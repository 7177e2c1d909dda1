"""Tables to tables: no files, no models, no plots."""
