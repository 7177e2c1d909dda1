"""The analyst's own questions under rewording."""
