"""The Prefect server: starting it, who may use it, and what `serve` keeps running on it."""
