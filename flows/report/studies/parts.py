"""A study as a document: sections of notes, tables and charts."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd
from plotly import graph_objects as go

from flows.report.document import labels

FOLDER = Path(__file__).parent

# Which prices a table or chart is measured on. Its caption says so.
Sample = Literal[
    "in sample", "held out", "in sample and held out", "in sample and future", "rolling origins", ""
]


class Words:
    """A study's text in one language."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.labels = labels(language, FOLDER / "prose.toml", FOLDER / "terms.toml")

    def __call__(self, key: str, **values: object) -> str:
        return self.labels[key].format(**values)

    def term(self, text: str) -> str:
        """A heading or a cell. What has no translation, such as a keyword, stays as it is."""
        return self.labels.get(f"term:{text}") or self.labels.get(f"indicator:{text}", text)


@dataclass(frozen=True)
class Table:
    """The frame's headings are in English in any language. They are translated when it is written."""

    name: str
    frame: pd.DataFrame
    sample: Sample = "in sample"
    on_page: bool = True  # A long one is in the workbook alone.


@dataclass(frozen=True)
class Chart:
    name: str
    figure: go.Figure
    sample: Sample = "in sample"


Part = str | Table | Chart


@dataclass(frozen=True)
class Section:
    name: str
    parts: list[Part]


@dataclass(frozen=True)
class Study:
    """A finished study. `conclusion` is one sentence on what its out-of-sample errors support."""

    method: str
    series: str
    conclusion: str
    sections: list[Section]
    words: Words
    command: str = ""  # that made it, if one did

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {part.name: part.frame for part in self.parts if isinstance(part, Table)}

    @property
    def figures(self) -> dict[str, go.Figure]:
        return {part.name: part.figure for part in self.parts if isinstance(part, Chart)}

    @property
    def parts(self) -> list[Part]:
        return [part for section in self.sections for part in section.parts]

    def __repr__(self) -> str:
        return f"<Study {self.method} of {self.series}: {self.conclusion}>"
