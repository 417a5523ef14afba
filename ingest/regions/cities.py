"""The one table of cities, read from cities.csv, and the provinces that they lie in."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

NATION = "全国"
# 吉林 alone is the city, so the province keeps its suffix.
PROVINCES = {
    "河北": "hebei", "山西": "shanxi", "内蒙古": "innermongolia",
    "辽宁": "liaoning", "吉林省": "jilinprovince",
    "黑龙江": "heilongjiang", "江苏": "jiangsu", "浙江": "zhejiang", "安徽": "anhui", "福建": "fujian",
    "江西": "jiangxi", "山东": "shandong", "河南": "henan", "湖北": "hubei", "湖南": "hunan",
    "广东": "guangdong", "广西": "guangxi", "海南": "hainan", "四川": "sichuan", "贵州": "guizhou",
    "云南": "yunnan", "西藏": "tibet", "陕西": "shaanxi", "甘肃": "gansu", "青海": "qinghai",
    "宁夏": "ningxia", "新疆": "xinjiang", "台湾": "taiwan",
}  # fmt: skip


@dataclass(frozen=True)
class City:
    name: str
    pinyin: str
    # A key of PROVINCES. A city that lies in none, such as 北京, is its own province.
    province: str
    # 1, 2 or 3 for the 70 cities of the official survey.
    tier: int | None
    other_names: tuple[str, ...]
    # What a site calls the city in its addresses, by source, where that is known.
    site_codes: Mapping[str, str]


@cache
def city_table() -> dict[str, City]:
    lines = files("ingest.regions").joinpath("cities.csv").read_text(encoding="utf-8").splitlines()
    return {city.name: city for city in map(_city, csv.DictReader(lines))}


def site_codes(source: str) -> dict[str, str]:
    """The codes that are known for a site, by city."""
    return {name: city.site_codes[source] for name, city in city_table().items() if source in city.site_codes}


def _city(row: dict[str, str]) -> City:
    return City(
        name=row.pop("name"),
        pinyin=row.pop("pinyin"),
        province=row.pop("province"),
        tier=int(tier) if (tier := row.pop("tier")) else None,
        other_names=tuple(row.pop("other_names").split()),
        site_codes={source: code for source, code in row.items() if code},
    )
