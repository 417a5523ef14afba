"""The list of sources. Each has a module of its name here, which is loaded only when it is used."""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Literal


@dataclass(frozen=True)
class Source:
    url: str
    # Whether it is collected when no source is named. Sites that often turn scripts away are not.
    is_default: bool = False


SOURCES = {
    "nbs": Source("https://www.stats.gov.cn", is_default=True),
    "eastmoney": Source("https://datacenter-web.eastmoney.com", is_default=True),
    "gotohui": Source("https://fangjia.gotohui.com", is_default=True),
    "anjuke": Source("https://www.anjuke.com"),
    "creprice": Source("https://www.creprice.cn"),
    "cih": Source("https://www.cih-index.com"),
    "baidu": Source("https://index.baidu.com", is_default=True),
}

if TYPE_CHECKING:
    SourceName = str
else:
    SourceName = Literal[*SOURCES]


def reader_of(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")
