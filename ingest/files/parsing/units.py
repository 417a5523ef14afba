"""Units as people write them."""

import re
from dataclasses import dataclass
from functools import lru_cache

from ingest.batch import INDEX
from ingest.files.parsing.words import plain

MULTIPLES = {"千": 1e3, "k": 1e3, "万": 1e4, "亿": 1e8, "万亿": 1e12}

_AREA = (
    r"(?: ?[/每] ?| per | )"
    r"(?:(?P<metre>平方?米?|m\^?2|sq\.? ?m|square met(?:er|re))"
    r"|(?P<foot>平方?[英]?[尺呎]|呎|sq\.? ?ft|ft2|square foot))"
)
_MONEY = {
    "HKD": r"港[元币]|hk\$|hkd",
    "USD": r"美元|(?:us)?\$|usd|dollars?|zhvi",
    "EUR": r"欧元|€|eur",
    "GBP": r"英镑|£|gbp",
    "yuan": r"元|人民币|¥|yuan|rmb|cny|(?<=万)(?=/|\)|$)",
}
_CURRENCY = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _MONEY.items())
# A lone 元 inside a name such as 广元 or 三元区 is no unit.
_UNIT = re.compile(
    r"(?:(?P<multiple>千|万|10k |thousand )|(?<![a-z\u4e00-\u9fff])"
    rf"|(?<=[价格位])|(?=元/))(?:{_CURRENCY})(?:{_AREA})?(?![a-z\u4e00-\u9fff])"
)
_INDEX = re.compile(r"指数|index|idx|= ?100|定基|hpi")
# All that may stand beside a number in its cell, or alone in a row of units.
UNIT_ONLY = re.compile(
    rf"\(?(?P<multiple>万亿|[千万亿k])? ?(?:(?:{'|'.join(_MONEY.values())})"
    rf"(?:{_AREA})?|%|点|套|次|平方?米?|m2|sq ?m|sq ?ft|平?方?[尺呎]|坪|index|pct)?\)?"
)


@dataclass(frozen=True)
class Unit:
    name: str
    scale: float = 1


@lru_cache(maxsize=10_000)
def unit_in(words: str) -> Unit | None:
    """The unit of price that a text states, if any."""
    if found := _UNIT.search(plain(words)):
        currency = next(name for name in _MONEY if found[name] is not None)
        name = currency + ("/m²" if found["metre"] else "/ft²" if found["foot"] else "")
        scale = {**MULTIPLES, "10k ": 1e4, "thousand ": 1e3}.get(found["multiple"], 1)
        return Unit(name, scale)
    return Unit(INDEX) if _INDEX.search(plain(words)) else None
