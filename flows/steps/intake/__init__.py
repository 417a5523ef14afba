"""Figures come in: collected, imported or simulated, then stored and checked."""
