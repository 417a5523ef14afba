"""The steps for files and frames, with no database: what the Python API and `backtest` are made of."""
