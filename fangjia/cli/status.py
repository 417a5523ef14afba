"""Prints how fresh the data is, and what has failed."""

from sqlalchemy import Engine

from fangjia.cli.terminal import print_table, say
from flows.settings import Settings
from flows.steps.reading.status import read_status


def print_status(engine: Engine, settings: Settings) -> None:
    status = read_status(engine, settings.now().date())
    for title, (header, rows) in status.tables.items():
        print_table(title, header, rows)
    for warning in status.warnings:
        say(warning, "yellow")
