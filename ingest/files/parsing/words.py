"""What the words in headers and titles mean, in Chinese and English."""

import re
from functools import lru_cache

from ingest.files.parsing.cells import folded

# What a row or column holds, by its caption.
_ROLES = {
    "aside": r"(?:指标|地区|城市|区域|行政区划?)?(?:id|代码|编码|编号)"
    r"|(?!unique).* (?:id|code|rank)|(?:region|city|series)(?:id|code)"
    r"|序号|no\.?|#|code|(?:size)?rank|排名|unnamed.*|备注"
    r"|说明|notes?|comments?|remarks?|频率|frequency|regiontype"
    r"|(?:更新|起始|开始|截止|结束|导出|采集|抓取|爬取)(?:时间|日期)"
    r"|时间区间|(?:last )?updated?.*|(?:start|end) date"
    r"|(?:exported|created|generated|scraped|fetched).*|发布方|url|链接|quality flag|ispartial",
    "published": r"published(?: on)?|known on|release date|发布日期|发布时间|公布日期",
    "year": r"year|yr|年|年份|年度",
    "time": r"(?:.* )?(?:date|month|time|period|week|day|quarter)(?: .*)?"
    r"|ds|dt|ym|yyyymm|yearmonth|datetime|timestamp"
    r"|.{0,4}(?:日期|时间|月份|年月)|月|月度|季度|周|日|天|期间|报告期|统计期",
    "city": r"city(?: ?name)?|town|(?:所在|所属)?城市(?:名称?)?|市|地级市|地市",
    "district": r"(?:district|county|borough)(?: ?name)?|区|区县|县区|区/县|城区|行政区|区县名称|市辖区",
    "region": r"(?:region|area|location|place|geo|metro|msa)(?: ?name)?"
    r"|(?:地区|区域)(?:名称?)?|地域|板块|省市",
    "province": r"(?:province|state)(?: ?name)?|省|省份",
    "country": r"country|国家",
    "market": r"market|市场(?:类型)?",
    "keyword": r"key ?words?|word|(?:search )?term|query|关键[词字]|搜索词",
    "indicator": r"indicator(?: name)?|指标(?:名称?)?",
    "name": r"name|unique id|series(?: name)?|variable|metric|measure|名称|项目",
    "unit": r"units?|单位",
    "source": r"source|(?:数据)?来源",
    "kind": r"kind",
    "samples": r"samples?(?: size| count)?|listings|样本[量数]?",
    "provisional": r"provisional",
    "chain": r"chain",
}
_CAPTIONS = {role: re.compile(pattern) for role, pattern in _ROLES.items()}

VALUE = re.compile(r"(?:obs )?values?|val|y|data|index|数值|值|数据|指数|搜索指数|百度指数|指标值|")
PLAIN_PRICE = re.compile(r"price|value|均价|房价|价格|单价")
PRICE = re.compile(r"price|zhvi|hpi|home value|[均房单售]价|价格|挂牌价|成交价|元/(?:平|m2)|yuan/m2")
NOT_PRICE = re.compile(
    r"消费|生产者|出厂|购进|零售|租|[交售应牌]量|数量|套数|面积"
    r"|金额|总价|收入比|土地|地价|预期|\d ?(?:平方?米|m2)[及以]"
    r"|(?<![a-z])(?:cpi|ppi|consumer|producer|rent(?:al)?|count|volume|ratio|share|expect|land)(?![a-z])"
)
SEARCH = re.compile(
    r"搜索|百度|baidu|search|google|trends|multitimeline|^time series [a-z]|^category:|^类别:"
)
INDICATOR = re.compile(r"指标|数据库|indicator|macro|宏观|wind|choice")
TOTAL = re.compile(r"(?:grand |sub)?totals?|sum|average|mean|[合总小共]计|平均值?|均值|汇总")
WHOLE = re.compile(r"全市|全部|整体|不限|all|citywide|-+|—+|/|n/?a|nan|null|none")
HOUSING = re.compile(r"[房楼贷]")
SURVEY = re.compile(r"预期|下季|expect|储户|depositor")
RATE = re.compile(r"利率|准备金率|(?<![a-z])(?:lpr|rrr|rate|benchmark)(?![a-z])")
YEAR = re.compile(r"(?<![\d.])((?:19|20)\d\d)(?![\d.])")

_MARKETS = {
    "resale": re.compile(r"二手|存量房|resale|second.?hand|existing|(?<![a-z])used(?![a-z])"),
    "new": re.compile(
        r"新房|新建|一手|新盘|^new$|new(?:ly)?.?(?:home|hous|buil|price|commod|resid|mom|yoy)|[ (]new\)?$"
    ),
}
_MEASURES = {
    "other": re.compile(r"累计|上年同期|ytd"),
    "mom": re.compile(r"环比|上月 ?= ?100|(?<![a-z])(?:mom|mm|m/m|month.on.month|month.over.month)(?![a-z])"),
    "yoy": re.compile(r"同比|[上去]年同月|(?<![a-z])(?:yoy|yy|y/y|year.on.year|year.over.year)(?![a-z])"),
}
# Words that describe a price. What a header holds besides them names a place.
DESCRIPTION = re.compile(
    r"\([^()]*\)|（[^（）]*）|\d+个?大中城市|百城|二手|存量|新建|新房|一手"
    r"|商品|住宅|住房|房屋|房价|销售|成交|挂牌|平均|样本|参考|均价|单价"
    r"|售价|价格|指数|环比|同比|定基|当月值?|涨跌?幅|万?元/(?:平方?米?|㎡|m2|m²)|(?<=[手量品])房"
    r"|(?<![a-z])(?:prices?|index|average|avg|mean|median|resale|second.?hand|hous(?:e|ing)|homes?|mom|yoy"
    r"|new(?=[ _](?:price|home|hous|mom|yoy)|$))(?![a-z])",
    re.IGNORECASE,
)


@lru_cache(maxsize=100_000)
def plain(words: str) -> str:
    """Text as the patterns here expect it."""
    return re.sub(r"(?<=[^\x00-\x7f]) (?=[^\x00-\x7f])", "", folded(words).replace("_", " ")).strip(" :*")


def without_brackets(words: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]", "", plain(words)).strip()


@lru_cache(maxsize=100_000)
def role_of(caption: str) -> str | None:
    bare = without_brackets(caption)
    role = next((role for role, pattern in _CAPTIONS.items() if pattern.fullmatch(bare)), None)
    return None if role == "time" and (PRICE.search(bare) or measure_in(bare)) else role


@lru_cache(maxsize=100_000)
def market_in(words: str) -> str | None:
    found = [market for market, pattern in _MARKETS.items() if pattern.search(plain(words))]
    return found[0] if len(found) == 1 else None


@lru_cache(maxsize=100_000)
def measure_in(words: str) -> str | None:
    return next((measure for measure, pattern in _MEASURES.items() if pattern.search(plain(words))), None)


@lru_cache(maxsize=100_000)
def is_price(words: str) -> bool:
    return bool(PRICE.search(plain(words))) and not NOT_PRICE.search(plain(words))
