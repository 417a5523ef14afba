"""Finds the name and region of each keyword or indicator in a file."""

import re

from ingest.errors import InputError
from ingest.files.hints import Hints
from ingest.files.layout.figures import Figures, Label
from ingest.files.parsing import words
from ingest.files.parsing.cells import mostly, some
from ingest.files.parsing.words import plain
from ingest.files.series.places import labelled_place, place_in, settle_places
from ingest.regions.names import NATION, PROVINCES, known_place

KEY = ["kind", "name", "region"]

_TRENDS_FILE = re.compile(r"time_series_([A-Z]{2}|Worldwide)[-_]")
_NAMED_IN_TITLE = re.compile(r"(?:指标|关键词|indicator|keyword)\s*[:：]\s*(.+)", re.IGNORECASE)


def describe_signals(figures: Figures, hints: Hints) -> Figures:
    """The series to keep, all of one kind, each with KEY and the `city` or wider place that it lies in."""
    kind = figures.series["kind"].iloc[0]
    if len({label.title for label in figures.labels}) > 1:
        figures = figures.only(
            [not words.TOTAL.fullmatch(plain(its.title)) for its in figures.labels], "totals"
        )
    if any(whole := list(map(_for_all_devices, figures.labels))):
        figures = figures.only(whole, "the shares of single devices")
    titles = {label.title for label in figures.labels}
    unplaced = not any(any(labelled_place(label)) for label in figures.labels)
    places_across = unplaced and mostly(map(known_place, titles))
    named = [("", label.title) if places_across else _name_and_place(label, kind) for label in figures.labels]
    names = {name for name, _ in named}
    if hints.name and len(names) > 1:
        raise InputError(f"--name fits one signal, not {some(sorted(names))}. Pick one with --column.")

    written = [
        place if any(place := labelled_place(label)) else (region or label.parts.get("country", ""), "")
        for label, (_, region) in zip(figures.labels, named, strict=True)
    ]
    general = _general_region(figures.context)
    places = settle_places(figures, written, hints.city)
    figures.series["city"] = [city or district or general for city, district in places]
    figures.series["region"] = ["/".join(filter(None, place)) or general for place in places]
    titled = (found[1] for line in figures.context if (found := _NAMED_IN_TITLE.match(line)))
    general_name = next(titled, figures.context[-1])
    figures.series["name"] = [hints.name or name or general_name for name, _ in named]
    return figures


def _for_all_devices(label: Label) -> bool:
    return bool(re.match(r"all|整体|全部|pc ?\+", plain(label.parts.get("device", ""))))


def _name_and_place(label: Label, kind: str) -> tuple[str, str]:
    whole = label.parts.get("device") if _for_all_devices(label) else None
    said = [part for part in label.words if part != whole and not words.VALUE.fullmatch(plain(part))]
    places = [part for part in said if known_place(part)] if len(said) > 1 else []
    # A script that saved Baidu's replies leaves ['房价'] for 房价.
    parts = [re.sub(r"^\['(.*)'\]$", r"\1", part) for part in said if part not in places]
    name = " ".join(filter(None, [label.parts.get("market"), *parts]))
    if trends := words.TRENDS_HEADER.fullmatch(name):
        return trends[1], trends[2]
    # Wind and Choice write 北京:CPI:当月同比, and yearbooks 广东省GDP.
    pieces = re.split("[:：]|(?<=^..[省市])|(?<=^...[省市])", name) if kind == "indicator" else []
    if len(pieces) > 1 and (inside := [piece for piece in pieces if known_place(piece)]):
        return ":".join(p for p in pieces if p and p not in inside) or name, inside[-1]
    return name, "".join(places[-1:])


def _general_region(context: list[str]) -> str:
    if trends := _TRENDS_FILE.match(context[-1]):
        return NATION if trends[1] == "CN" else trends[1]
    stated = (re.fullmatch(r"地区[:：]\s*(.+)", line) for line in context)
    named = next((place for found in stated if found and (place := known_place(found[1]))), None)
    return named or place_in(context, lambda name: known_place(name) in PROVINCES) or NATION
