"""Polite, bounded visits to a site, and reading its replies."""
