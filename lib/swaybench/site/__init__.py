"""Tables and figures to static pages."""
