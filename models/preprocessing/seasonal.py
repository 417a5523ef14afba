"""Seasonal adjustment of one series' log prices, from its history alone."""

import os
import shutil
import tempfile
import warnings
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from models.model import ModelError
from models.panel import Floats, month_name

Adjustment = Literal["stl", "x13", "none"]

SHORTEST = {"stl": 36, "x13": 48}  # X-13 refuses some series of just over three years
SIGNIFICANCE = 0.01


def seasonal_part(logs: Floats, last_month: int, method: Adjustment) -> Floats:
    """What the season adds to each month: nothing if the series is too short or shows no season."""
    if method == "none" or len(logs) < SHORTEST[method] or not is_seasonal(logs):
        return np.zeros_like(logs)
    return _x13(logs, last_month) if method == "x13" else _stl(logs)


def is_seasonal(logs: Floats) -> bool:
    """An F test of the calendar month on the changes, less their centred yearly mean."""
    from scipy.special import fdtrc

    changes = np.diff(logs)
    swings = changes[6:-6] - np.convolve(changes, np.r_[0.5, np.ones(11), 0.5] / 12, "valid")
    months = np.arange(len(swings)) % 12
    usual = (np.bincount(months, swings) / np.bincount(months))[months]
    freedom = len(swings) - 12
    # The floor keeps rounding noise in a smooth series from passing for a season.
    unexplained = max((swings - usual).var(), 1e-18) / freedom
    return bool(fdtrc(11, freedom, usual.var() / 11 / unexplained) < SIGNIFICANCE)


def x13_folder() -> str:
    given = Path(os.environ.get("X13PATH", ""))
    folders = [str(given.parent if given.is_file() else given)] if given.name else []
    for folder in [*folders, None]:
        if program := shutil.which("x13as", path=folder) or shutil.which("x13as_ascii", path=folder):
            return str(Path(program).absolute().parent)
    raise ModelError(
        "seasonal=x13 needs X-13ARIMA-SEATS. Install it with `conda install -c conda-forge x13as` "
        "and put its folder on PATH or in X13PATH, or use seasonal=stl."
    )


def _stl(logs: Floats) -> Floats:
    from statsmodels.tsa.seasonal import STL

    return np.asarray(STL(logs, period=12, seasonal=13, seasonal_deg=0).fit().seasonal)


def _x13(logs: Floats, last_month: int) -> Floats:
    from statsmodels.tools.sm_exceptions import X13Error, X13Warning
    from statsmodels.tsa.x13 import x13_arima_analysis

    months = pd.date_range(end=month_name(last_month), periods=len(logs), freq="MS")
    index = pd.Series(100 * np.exp(logs - logs[-1]), months, name="price").round(6)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", X13Warning)
        try:
            result = x13_arima_analysis(index, log=True, x12path=x13_folder(), tempdir=folder)
        except X13Error as error:
            raise ValueError(f"X-13ARIMA-SEATS refused the series: {' '.join(str(error).split())}") from error
    return np.asarray(np.log(index / result.seasadj))
