"""Searches for the lowest loss in a box, on many problems at once."""
