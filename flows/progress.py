"""How the library tells of its work. It prints nothing itself: the command line and Prefect listen."""

import logging
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

log = logging.getLogger("fangjia")
log.addHandler(logging.NullHandler())


def counted(items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    """Pass items on, logging each at debug level with what a progress bar needs."""
    for done, item in enumerate(items, start=1):
        log.debug(description, extra={"done": done, "total": total})
        yield item
