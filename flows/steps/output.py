"""Writing a file for the user: whole or not at all, and never over the database."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Engine

from ingest.errors import InputError


@contextmanager
def whole_file(output: Path, engine: Engine | None = None) -> Iterator[Path]:
    """Yield a draft in a folder of its own, which takes the place of `output` if all goes well."""
    target = Path(os.path.realpath(output))
    try:
        database = engine.url.database if engine and engine.name == "sqlite" else None
        if database and target.exists() and target.samefile(database):
            raise InputError(f"{output} is the database. Choose another file.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".fangjia-", dir=target.parent) as folder:
            draft = Path(folder, "draft")
            yield draft
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        advice = " If it is open in another program, close it." if isinstance(error, PermissionError) else ""
        raise InputError(f"Cannot write {output}: {error.strerror}.{advice}") from error
