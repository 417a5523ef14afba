"""Arrays in, forecasts out."""

# Here, so that the settings and the command line can know it without loading NumPy.
LONGEST_HORIZON = 36
