"""The list of sources. Each has a module of its name here, which is loaded only when it is used.

A module has `collect(job)` for the live site, `read_saved(saved)` for a page that may be one of its own,
and `ADDRESSES`, the pattern of the addresses that are worth reading in a HAR file. It may have
`match_up(replies)`, if one recorded reply explains another, and `sample(job)`, if the first figures that
`collect` gives are not the right ones for `fangjia check`.
"""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Literal

from ingest.errors import InputError


@dataclass(frozen=True)
class Source:
    url: str
    # Days from a month's end until its figure is out. The late end of the usual range, so that no backtest
    # sees a figure too soon.
    lag_days: int
    # Whether it is collected when no source is named. Sites that often turn scripts away are not.
    is_default: bool = False


SOURCES = {
    "nbs": Source("https://www.stats.gov.cn", lag_days=19, is_default=True),
    "eastmoney": Source("https://datacenter-web.eastmoney.com", lag_days=24, is_default=True),
    "gotohui": Source("https://fangjia.gotohui.com", lag_days=27, is_default=True),
    "anjuke": Source("https://www.anjuke.com", lag_days=1),
    "creprice": Source("https://www.creprice.cn", lag_days=1),
    "cih": Source("https://www.cih-index.com", lag_days=3),
    "baidu": Source("https://index.baidu.com", lag_days=2, is_default=True),
    "nbs_portal": Source("https://data.stats.gov.cn", lag_days=24),
}

# The source of the demo's made-up figures. It has no site.
SIMULATED = "simulated"

if TYPE_CHECKING:
    SourceName = str
else:
    SourceName = Literal[*SOURCES]


def source_name(text: str) -> SourceName:
    if (name := text.lower().replace("-", "_")) not in SOURCES:
        raise InputError(f"There is no source {text!r}. The sources are {', '.join(SOURCES)}.")
    return name


def reader_of(name: str) -> ModuleType:
    return import_module(f"{__name__}.{source_name(name)}")
