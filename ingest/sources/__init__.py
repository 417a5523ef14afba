"""One module for each site."""
