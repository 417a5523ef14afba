"""Runs any model at any origins, seeing nothing past them."""
