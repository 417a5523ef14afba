"""The Prefect flows, their schedules, server and alerts."""
