"""From point forecasts to distributions."""
