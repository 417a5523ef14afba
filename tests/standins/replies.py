"""Shapes of reply that the stand-in sites share."""

import json
from dataclasses import dataclass, field


@dataclass
class Answer:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


NOT_FOUND = Answer("Not found on this stand-in.", 404)


def page(title, body):
    return Answer(
        f'<!DOCTYPE html><html><head><meta charset="utf-8"><title>{title}</title></head>'
        f"<body><p>A stand-in page with simulated figures.</p>{body}</body></html>"
    )


def as_json(content):
    return Answer(json.dumps({**content, "standIn": True}, ensure_ascii=False))


def table(rows, attributes=""):
    cells = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<table {attributes}>{cells}</table>"


def chinese(month):
    return f"{month[:4]}年{int(month[5:])}月"
