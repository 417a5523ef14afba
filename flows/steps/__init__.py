"""Plain functions that join ingest, storage and models. No Prefect, no printing."""
