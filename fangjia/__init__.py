"""Forecasts of Chinese house prices."""
