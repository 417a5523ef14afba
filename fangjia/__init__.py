"""Forecasts of Chinese house prices: frames in, frames out.

    data = fangjia.read("chengdu.xlsx", city="成都")
    fangjia.plot(fangjia.forecast(data.prices, signals=data.signals), data.prices)

The functions are in `fangjia.api`. They load on first use, so that quick commands do without pandas.
"""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fangjia.api import (
        BacktestResult,
        Data,
        InputError,
        ModelError,
        backtest,
        explain,
        forecast,
        plot,
        query,
        read,
        scenario,
        screen,
        study,
    )

__all__ = [
    "BacktestResult",
    "Data",
    "InputError",
    "ModelError",
    "backtest",
    "explain",
    "forecast",
    "plot",
    "query",
    "read",
    "scenario",
    "screen",
    "study",
]

_PACKAGES = ("flows", "ingest", "models", "storage")


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'fangjia' has no attribute {name!r}")
    _refuse_namesakes()
    globals()[name] = getattr(import_module("fangjia.api"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__


def _refuse_namesakes() -> None:
    """Python looks in the user's folder first, where a models.py would be taken for our package."""
    for package in _PACKAGES:
        spec, ours = find_spec(package), Path(__file__).parents[1] / package / "__init__.py"
        if spec and spec.origin and not ours.samefile(spec.origin):
            raise ImportError(
                f"{spec.origin} hides fangjia's own package {package!r}. Rename it, or work elsewhere."
            )
