"""The published site's pages."""
