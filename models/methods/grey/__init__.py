"""Grey models and their Markov corrections, on many series at once."""
