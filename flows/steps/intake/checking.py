"""Tries each source with as few calls as it takes to get a figure. Stores nothing but the replies."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from flows.settings import Settings, home
from ingest.batch import Batch
from ingest.collection.live import sample
from ingest.collection.saved import has_figures
from ingest.errors import NotSetUpError, SourceError
from ingest.files.summary import summarise


@dataclass(frozen=True)
class Check:
    source: str
    status: Literal["ok", "failed", "skipped"]
    # What was understood, then what failed.
    lines: list[str]
    replies: list[Path]


def check_sources(settings: Settings, sources: Sequence[str]) -> Iterator[Check]:
    with ThreadPoolExecutor(len(sources) or 1) as pool:
        yield from pool.map(partial(_check, settings), sources)


def _check(settings: Settings, source: str) -> Check:
    batches: list[Batch] = []
    replies: list[bytes] = []
    try:
        batches.extend(sample(source, settings.collect, settings.now().date(), replies))
        failure = "" if any(map(has_figures, batches)) else "It answered, but with no figure."
    except NotSetUpError as error:
        return Check(source, "skipped", [str(error)], [])
    except SourceError as error:
        failure = str(error)
    except Exception as error:
        # Nobody has checked this error's text for secrets.
        failure = f"An unexpected {type(error).__name__}. Please report this with the reply."
    understood = summarise(batches, [note for batch in batches for note in batch.notes])
    kept = _keep(source, replies)
    return (
        Check(source, "failed", [*understood, failure], kept)
        if failure
        else Check(source, "ok", understood, kept)
    )


def _keep(source: str, replies: list[bytes]) -> list[Path]:
    """In place of those of the last check."""
    folder = home() / "replies"
    folder.mkdir(parents=True, exist_ok=True)
    for earlier in folder.glob(f"check-{source}-*.txt"):
        earlier.unlink()
    paths = [folder / f"check-{source}-{number}.txt" for number in range(1, len(replies) + 1)]
    for path, reply in zip(paths, replies, strict=True):
        path.write_bytes(reply)
    return paths
