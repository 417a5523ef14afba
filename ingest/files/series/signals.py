"""Finds the name and region of each keyword or indicator in a file."""

import re

import pandas as pd

from ingest.errors import InputError
from ingest.files.hints import Hints, Kind
from ingest.files.layout.figures import Figures, Label
from ingest.files.parsing import words
from ingest.files.parsing.cells import mostly, some
from ingest.files.series.places import labelled_place, settle_places
from ingest.regions.names import NATION, known_place

KEY = ["kind", "name", "region"]
TRENDS_HEADER = re.compile(r"(.+?)[:：] ?[(（](.+)[)）]")

_TRENDS_FILE = re.compile(r"time_series_([A-Z]{2}|Worldwide)[-_]")
_NAMED_IN_TITLE = re.compile(r"(?:指标|关键词|indicator|keyword)\s*[:：]\s*(.+)", re.IGNORECASE)


def describe_signals(figures: Figures, kind: Kind, hints: Hints) -> pd.DataFrame:
    """A row of KEY for each label."""
    titles = {label.title for label in figures.labels}
    if len(titles) > 1:
        figures.keep(
            [not words.TOTAL.fullmatch(words.plain(label.title)) for label in figures.labels], "totals"
        )
    unplaced = not any(any(labelled_place(label)) for label in figures.labels)
    places_across = unplaced and mostly(map(known_place, titles))
    named = [("", label.title) if places_across else _name_and_place(label, kind) for label in figures.labels]
    names = {name for name, _ in named}
    if hints.name and len(names) > 1:
        raise InputError(
            f"--name fits one signal, and it has several: {some(sorted(names))}. Pick one with --column."
        )

    written = [
        place if any(place := labelled_place(label)) else (region or label.parts.get("country", ""), "")
        for label, (_, region) in zip(figures.labels, named, strict=True)
    ]
    general = _general_region(figures.context)
    regions = [
        "/".join(filter(None, place)) or general for place in settle_places(figures, written, hints.city)
    ]
    titled = (found[1] for line in figures.context if (found := _NAMED_IN_TITLE.match(line)))
    general_name = next(titled, figures.context[-1])
    own_kinds = [None if hints.kind else label.parts.get("kind") for label in figures.labels]
    return pd.DataFrame(
        {
            "kind": [own if own in ("search", "indicator") else kind for own in own_kinds],
            "name": [hints.name or name or general_name for name, _ in named],
            "region": regions,
        }
    )


def _name_and_place(label: Label, kind: Kind) -> tuple[str, str]:
    name = "" if words.VALUE.fullmatch(words.plain(label.title)) else label.title
    if trends := TRENDS_HEADER.fullmatch(name):
        return trends[1], trends[2]
    # Wind and Choice write 北京:CPI:当月同比.
    pieces = re.split("[:：]", name)
    if (
        kind == "indicator"
        and len(pieces) > 1
        and (places := [piece for piece in pieces if known_place(piece)])
    ):
        return ":".join(piece for piece in pieces if piece not in places) or name, places[-1]
    return name, ""


def _general_region(context: list[str]) -> str:
    if trends := _TRENDS_FILE.match(context[-1]):
        return NATION if trends[1] == "CN" else trends[1]
    stated = (re.fullmatch(r"地区[:：]\s*(.+)", line) for line in context)
    return next((place for found in stated if found and (place := known_place(found[1]))), NATION)
