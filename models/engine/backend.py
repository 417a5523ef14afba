"""A cache and an executor. The caller supplies both."""

import hashlib
import inspect
import marshal
import sys
from collections.abc import Callable, Iterable, MutableMapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

# The libraries whose arithmetic reaches a forecast. Some are optional.
LIBRARIES = ("numpy", "scipy", "scikit-learn", "statsmodels", "jax", "optax")


@dataclass(frozen=True)
class Backend:
    """`map(function, jobs)` yields results in order. Only the calling process touches the cache."""

    cache: MutableMapping[str, bytes] | None = None
    map: Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]] = map

    def load(self, key: str) -> Arrays | None:
        if self.cache is None or (stored := self.cache.get(key)) is None:
            return None
        return {
            name: np.ndarray(shape, dtype, buffer)
            for name, (shape, dtype, buffer) in marshal.loads(stored).items()
        }

    def save(self, key: str, arrays: Arrays) -> None:
        # Not `np.save`: parsing its headers took most of the time of reading a cached run.
        if self.cache is not None:
            plain = {name: (array.shape, array.dtype.str, array.tobytes()) for name, array in arrays.items()}
            self.cache[key] = marshal.dumps(plain)


def fingerprint(*parts: object) -> str:
    """A digest of arrays, and of anything whose `repr` says all about it."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray) and part.dtype.kind in "fib":
            digest.update(repr(part.shape).encode())
            digest.update(part.tobytes())
        else:
            digest.update(repr(part.tolist() if isinstance(part, np.ndarray) else part).encode())
    return digest.hexdigest()


@cache
def code_version(kind: type) -> str:
    """Changes with a model's own code, wherever that lives, with this package and with the libraries."""
    sources: list[object] = []
    for base in kind.__mro__:
        if base.__module__.partition(".")[0] not in ("models", "pydantic", "abc", "builtins"):
            try:
                sources.append(Path(inspect.getfile(base)).read_bytes())
            except (OSError, TypeError):
                # Typed at a prompt, so nothing shows that it is the same class in another process.
                sources.append(np.random.default_rng().bytes(16))
    return fingerprint(_package_version(), kind.__module__, kind.__qualname__, *sources)


@cache
def _package_version() -> str:
    versions = {"python": sys.version}
    for library in LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    # The source itself, because installs from git differ under one version number.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return fingerprint(versions, np.frombuffer(sources, np.int8))
