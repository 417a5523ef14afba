"""Baidu's own codes for areas."""

from ingest.errors import SourceError
from ingest.regions.cities import NATION, site_codes
from ingest.regions.names import city_name

FIRST_PROVINCE_CODE = 901
PROVINCES_BY_CODE = (
    "山东", "贵州", "江西", "重庆", "内蒙古", "湖北", "辽宁", "湖南", "福建", "上海", "北京",
    "广西", "广东", "四川", "云南", "江苏", "浙江", "青海", "宁夏", "河北", "黑龙江", "吉林省",
    "天津", "陕西", "甘肃", "新疆", "河南", "安徽", "山西", "海南", "台湾", "西藏",
)  # fmt: skip
CODES = {
    NATION: 0,
    **{name: code for code, name in enumerate(PROVINCES_BY_CODE, FIRST_PROVINCE_CODE)},
    **{city: int(code) for city, code in site_codes("baidu").items()},
}
# The municipalities have a city's code too.
AREAS = {"514": "北京", "57": "上海", "164": "天津", "11": "重庆"}
AREAS |= {str(code): name for name, code in CODES.items()}


def named_area(text: str) -> tuple[int, str]:
    """The code and name of an area in the settings: 成都, or 五指山:582."""
    name, _, code = text.replace("：", ":").partition(":")
    region = city_name(name)
    if code.strip().isdecimal():
        return int(code), region
    if code or region not in CODES:
        raise SourceError(
            f"collect.baidu_areas holds {text}, whose Baidu code is not known. Write it as {region}:CODE, "
            "with the `area` of your browser's request for it."
        )
    return CODES[region], region
