"""Neural networks: back-propagation and LSTM."""
