"""A cache and an executor. The caller supplies both."""

import hashlib
import io
from collections.abc import Callable, Iterable, MutableMapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Backend:
    """`map(function, jobs)` yields results in order. Only the calling process touches the cache."""

    cache: MutableMapping[str, bytes] = field(default_factory=dict)
    map: Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]] = map

    def load(self, key: str) -> Arrays | None:
        stored = self.cache.get(key)
        if stored is None:
            return None
        stream = io.BytesIO(stored)
        return {str(name): np.load(stream) for name in np.load(stream)}

    def save(self, key: str, arrays: Arrays) -> None:
        stream = io.BytesIO()
        for array in (np.array(list(arrays)), *arrays.values()):
            np.save(stream, array, allow_pickle=False)
        self.cache[key] = stream.getvalue()


def fingerprint(*parts: str | int | NDArray[Any]) -> str:
    """A cache key for these inputs and this version of the models."""
    digest = hashlib.sha256(_code_version())
    for part in parts:
        if isinstance(part, np.ndarray) and part.dtype.kind in "fib":
            digest.update(repr(part.shape).encode())
            digest.update(part.tobytes())
        else:
            digest.update(repr(part.tolist() if isinstance(part, np.ndarray) else part).encode())
    return digest.hexdigest()


@cache
def _code_version() -> bytes:
    # The source counts too, because installs from git differ under one version number.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return hashlib.sha256(version("fangjia").encode() + sources).digest()
