"""Writes a study as one offline page and one workbook, with the same numbered tables."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from flows.report.document import templates
from flows.report.studies.parts import FOLDER, Chart, Study, Table, Words
from flows.steps.export import write_workbook
from flows.steps.output import whole_file

LONGEST_SHEET_NAME = 31


@dataclass(frozen=True)
class Caption:
    number: int
    label: str
    title: str
    sample: str


def study_files(method: str, folder: Path) -> tuple[Path, Path]:
    """The page and the workbook. One folder can hold all five studies."""
    return folder / f"{method}-study.html", folder / f"{method}-study.xlsx"


def write_study(study: Study, folder: Path) -> tuple[Path, Path]:
    page, workbook = study_files(study.method, folder)
    sheets = {
        name: (list(frame.columns), frame.itertuples(index=False)) for name, frame in _sheets(study).items()
    }
    with whole_file(page) as page_draft, whole_file(workbook) as workbook_draft:
        page_draft.write_text(_page(study), encoding="utf-8")
        write_workbook(workbook_draft, sheets)
    return page, workbook


def _page(study: Study) -> str:
    words = study.words
    return (
        templates(FOLDER)
        .get_template("study.html")
        .render(
            study=study,
            words=words,
            language=words.language,
            captions=dict(_captions(study)),
            tables={name: _translated(frame, words) for name, frame in study.tables.items()},
            figures={name: json.loads(figure.to_json()) for name, figure in study.figures.items()},
            printed=_printed,
        )
    )


def _sheets(study: Study) -> dict[str, pd.DataFrame]:
    words, captions = study.words, dict(_captions(study))
    sheets, contents = {}, []
    for part in study.parts:
        if isinstance(part, Table):
            caption = captions["Table", part.name]
            name = f"{caption.number} {caption.title}"[:LONGEST_SHEET_NAME].strip()
            sheets[name] = _translated(part.frame, words)
            contents.append((caption.label, caption.title, caption.sample))
    notes = [study.series, study.conclusion, study.command]
    contents += [("", note, "") for note in notes if note]
    listed = pd.DataFrame(contents, columns=["table", "title", "sample"])
    return {words("contents"): _translated(listed, words)} | sheets


def _captions(study: Study) -> Iterator[tuple[tuple[str, str], Caption]]:
    """By the kind and name of each table and chart. Each kind is numbered by itself."""
    words, counts = study.words, Counter[str]()
    for part in study.parts:
        if isinstance(part, Table | Chart):
            kind = type(part).__name__
            counts[kind] += 1
            label, title = words(kind.lower(), number=counts[kind]), words(f"{kind.lower()}:{part.name}")
            yield (kind, part.name), Caption(counts[kind], label, title, words.term(part.sample))


def _translated(frame: pd.DataFrame, words: Words) -> pd.DataFrame:
    cells = frame.map(lambda cell: words.term(cell) if isinstance(cell, str) else cell)
    return cells.rename(columns=words.term)


def _printed(column: pd.Series) -> list[str]:
    """A column's cells, with as many decimals in each."""
    if column.dtype.kind != "f":
        return ["" if pd.isna(cell) else str(cell) for cell in column]
    style = f"z.{_decimals(column.dropna().abs())}f"
    return ["" if pd.isna(cell) else format(cell, style).replace("-", "−") for cell in column]


def _decimals(sizes: pd.Series) -> int:
    if sizes.max() >= 100:
        return 0 if sizes.max() >= 100_000 or sizes.round(6).mod(1).eq(0).all() else 3
    return 6 if 0 < sizes.max() < 0.05 else 4
