"""The analyst's own questions under rewording: a sheet, or replies collected elsewhere."""
