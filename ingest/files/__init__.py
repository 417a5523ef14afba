"""Reads files: `layout` finds the figures, `series` says what they are, `parsing` reads single cells."""
