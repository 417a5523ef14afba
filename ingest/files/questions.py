"""Where a file has more than one reading, the reader stores nothing and asks."""

import re
import shlex
from dataclasses import asdict, replace
from typing import Any

from ingest.errors import InputError
from ingest.files.hints import Hints
from ingest.files.parsing.cells import some

_MAX_ANSWERS = 8


class QuestionError(InputError):
    """Each of `answers` holds the fields of `Hints` that settle it one way."""

    def __init__(self, message: str, answers: list[dict[str, Any]]) -> None:
        super().__init__(message)
        self.answers = answers[:_MAX_ANSWERS]

    def in_full(self, captions: list[str], command: list[str], hints: Hints) -> str:
        """The question, the file's columns, and `command` with the options of each answer."""
        columns = some((f"{number} {caption}" for number, caption in enumerate(captions, 1) if caption), 40)
        commands = [[*command, *_options(replace(hints, **answer))] for answer in self.answers]
        lines = [
            str(self),
            *([f"Its columns: {columns}."] if columns else []),
            "Settle it with one of these:" if len(commands) > 1 else "Settle it with:",
            *(f"  {' '.join(map(_quoted, each))}" for each in commands),
        ]
        return "\n".join(lines)


def _options(hints: Hints) -> list[str]:
    arguments = []
    for field, given in asdict(hints).items():
        for value in given if isinstance(given, tuple) else [given]:
            if value is not None and value is not False:
                arguments += [f"--{field.replace('_', '-')}", *([] if value is True else [str(value)])]
    return arguments


def _quoted(argument: str) -> str:
    return argument if re.fullmatch(r"[\w./:-]+", argument) else shlex.quote(argument)
