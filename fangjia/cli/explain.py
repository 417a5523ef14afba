"""Prints why a region's forecast is what it is."""

from fangjia.cli.terminal import print_frame, say
from flows.settings import Settings
from flows.steps.reading.explain import explain_region


def print_explanation(settings: Settings, region: str, model: str) -> None:
    for explanation in explain_region(settings, region, model):
        say(explanation.title, "bold underline")
        for remark in explanation.remarks:
            say(remark, "yellow")
        say()
        for title, table in explanation.tables.items():
            print_frame(title, table)
