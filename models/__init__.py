"""Arrays in, forecasts out."""
