"""What the words in headers and titles mean, in Chinese and English."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from ingest.errors import InputError
from ingest.files.parsing.cells import folded, simplified, some


def _vocabulary(chinese: str, english: str) -> re.Pattern[str]:
    """English terms match only as whole words."""
    return re.compile(rf"{chinese}|(?<![a-z])(?:{english})(?![a-z])", re.IGNORECASE)


# What a row or column holds, by its caption.
_ROLES = {
    "aside": r"(?:指标|地区|城市|区域|行政区划?|房源|小区)?(?:id|代码|编码|编号)|序号|no\.?|#|排名|unnamed.*"
    r"|(?!unique|zip|post).* (?:id|code|rank)|(?:region|city|series|ad)(?:id|code)|code|(?:size)?rank"
    r"|备注|说明|notes?|comments?|remarks?|频[率度]|frequency|region ?type|时间区间|表名|发布方|url|链接"
    r"|(?:更新|截止|结束|导出|采集|抓取|爬取|录入|创建|入库)(?:时间|日期)|(?:last )?updated?.*|end date"
    r"|(?:exported|created|generated|scraped|fetched).*|quality flag|is ?partial",
    "published": r"published(?: on)?|known on|release date|发布日期|发布时间|公布日期",
    "year": r"years?|yr|年|年份|年度",
    "time": r"(?:.* )?(?:date|month|time|period|week|day|quarter)(?: .*)?|(?:date|month|quarter)s"
    r"|ds|dt|ym|yyyymm|yearmonth|datetime|timestamp"
    r"|.{0,4}(?:日期|时间|月份|年月)|月|月度|季度|周|日|天|期间|报告期|统计期",
    "city": r"city(?: ?name)?|town|(?:所在|所属)?城市(?:名称?)?|市|地级市|地市",
    "district": r"(?:district|county|borough)(?: ?name)?"
    r"|区|区/县|(?:所在|所属)?(?:区县|县区|城区|行政区|市辖区)(?:名称?)?",
    "region": r"(?:region|(?:ref(?:erence)? )?area|location|place|geo|metro|msa)(?: ?name)?"
    r"|(?:所在|所属)?(?:地区|区域)(?:名称?)?|地域|省市",
    "locality": r"(?:sector|estate|community|neighbou?rhood|suburb|(?:zip|post) ?code|zip)(?: ?name)?"
    r"|(?:板块|商圈|片区|街道|小区|楼盘)(?:名称?)?",
    "province": r"(?:province|state)(?: ?name)?|省|省份",
    "country": r"country|国家",
    "market": r"market|市场(?:类型)?",
    "keyword": r"key ?words?|word|(?:search )?term|query|关键[词字]|搜索词",
    "indicator": r"indicator(?: name)?|指标(?:名称?)?",
    "name": r"name|unique id|series(?: name)?|variable|metric|measure|名称|项目",
    "unit": r"units?(?: of measure)?|单位",
    "source": r"source|(?:数据)?来源",
    "kind": r"kind",
    "samples": r"samples?(?: size| count)?|listings|样本[量数]?",
    "provisional": r"provisional",
    "chain": r"chain",
}
_CAPTIONS = {role: re.compile(pattern) for role, pattern in _ROLES.items()}

VALUE = re.compile(
    r"(?:obs )?values?|val|y|data|index|search (?:volume|index)|数值|值|数据|(?:搜索|百度)?指数|指标值|"
)
PLAIN_PRICE = re.compile(r"price|value|均价|房价|价格|单价")
PRICE = re.compile(r"price|zhvi|hpi|home value|[均房单售楼]价|价格|挂牌价|成交价|元/(?:平|m2)|yuan/m2")
# 房价 alone is as often a search keyword. Nobody searches for these.
SURE_PRICE = re.compile(
    r"[均单售]价|(?:平均|住宅|商品房|挂牌|成交).*价|^价格|价.*(?:指数|元)|元/|yuan|zhvi|hpi"
)
NOT_PRICE = _vocabulary(
    r"消费|生产者|出厂|购进|零售|租|[交售应牌易]量|数量|套数|面积|金额|总价|收入|工资|土地|地价|楼面|预期|亿"
    r"|搜索|百度|物业|车位|商铺|写字楼|办公|商业|原油|黄金|猪肉|钢材|水泥|股票|吨|/[月天]"
    r"|\d ?(?:平方?米|m2)[及以]|\d[-~至]\d+ ?(?:平|m2)",
    r"cpi|ppi|consumer|producer|rent(?:al|s)?|count|volume|ratio|share|expect|land|income|search|oil|gold|stock",
)
# Statistics, where no word says that they are prices.
ECONOMIC = _vocabulary(
    r"%|[同环]比|累计|当月|增[速长]|(?<!搜索)(?<!百度)指数|面积|投资|人口|收入|支出|总值|增加值|租金|汇率|成交|销售"
    r"|供应|(?<!去)库存|[开竣施]工|社融|套数|数量|(?<!搜索)[额量数](?:$|\()|[(:].*[元米人套个户]",
    r"gdp|[cp]pi|pmi|m[012]|lpr|rate|sales|permits|starts|inventory|supply|population|households|num|number"
    r"|count|volume",
)
HOUSING = re.compile(r"[房楼]|住宅|[均单]价|平方?米|m2|hous|home|hpi|zhvi|propert|estate")
KEYWORD = re.compile(
    r"[房楼贷]|公积金|首付|限[购售]|[契产]税|税费|装修|落户|棚[户改]|安置|中介|置业|链家|安居客"
)
SEARCH = _vocabulary(r"搜索|百度|baidu|google|^trends", r"search(?:es)?")
GOOGLE_TRENDS = re.compile(r"multi ?timeline|^time series [a-z]+ \d|^category:|^类别:")
TRENDS_HEADER = re.compile(r"(.+?)[:：] ?[(（](.+)[)）]")
INDICATOR = re.compile(r"指标|数据库|indicator|macro|宏观|^wind|^choice")
# Kinds of home, statistics and model outputs tell columns apart as places do, but are none.
NOT_PLACE = _vocabulary(
    r"别墅|公寓|洋房|[高多低]层|豪宅|普通|户型|学区|毛坯|精装|[一二两三四五\d][居室]|最[高低新]|[上本去今同][月年期日]"
    r"|预测|实际|名义|拟合|真实|原始|调整|季调|平滑|对数|滞后|[上下]限|含|走势|网$|^[\d.]+$"
    r"|指导|备案|评估|供给|关注|加权|简单|整体|总体|官方|吉屋|乐居|同城|找房|我家|地产|idx|index|研究|机构|平台|来源",
    r"min|max|low(?:er|est)?$|high(?:er|est)?$|upper$|lag|log|ln|pred(?:icted)?|forecast|actual|fitted|real|nominal"
    r"|n?sa$|adj(?:usted)?|smoothed|raw|std|ma\d+|prev(?:ious)?|next|last|tier|bed(?:room)?s?|column|^[a-z]\d*$",
)
HOME_TYPE = _vocabulary(
    "detached",
    "flats?|terraced|condos?|apartments?|townhouses?|family|composite|cash|mortgage|old|ftb|construction",
)
TOTAL = re.compile(r"(?:grand |sub)?totals?|sum|average|mean|[合总小共]计|平均值?|均值|汇总")
WHOLE = re.compile(r"全市|全部|整体|不限|all|citywide|-+|—+|/|n/?a|nan|null|none")
DEVICE = re.compile(r"all|pc|wise|mobile|desktop|pc ?\+ ?移动|(?:pc|电脑|移动|手机|整体|全部)(?:端|趋势)?")
DAY_NUMBER = re.compile(r"(?:第|[dD]ay ?)(\d\d?)天?|(\d\d?)[日号]")
UNNAMED = re.compile(r"column \d+")
RENT = _vocabulary("租", "rent(?:al|s)?")
SURVEY = re.compile(r"预期|下季|expect|储户|depositor")
RATE = _vocabulary("利率|准备金率", "lpr|rrr|rate|benchmark")
YEAR = re.compile(r"(?<![\d.])((?:19|20)\d\d)(?![\d.])")
SOLD = _vocabulary("成交|签约|网签|(?<!上次)交易", "sold|sale|trade|deal|transaction")

_SALES = re.compile(r"(?!.*(?:价|指数|元/)).*(?:成交|销售|挂牌|网签)")
_RELATIVE = _vocabulary(r"%|率|[涨跌增降]幅|涨跌|增[速长]|变[化动]|差", "change|chg|growth|pct|diff|return")
_MARKETS = {
    "resale": _vocabulary(r"二手|存量房|resale|second.?hand|existing", "used"),
    "new": re.compile(
        r"新房|新建(?![区县])|一手|新盘|^new$|commodity hous"
        r"|new(?:ly)?.?(?:home|hous|buil|price|commod|resid|mom|yoy)|[ (]new\)?$"
    ),
}
_MEASURES = {
    "other": re.compile(r"累计|上年同期|ytd"),
    "mom": _vocabulary(r"环比|上月 ?= ?100", "mom|mm|m/m|month.on.month|month.over.month"),
    "yoy": _vocabulary(r"同比|[上去]年同月", "yoy|yy|y/y|year.on.year|year.over.year"),
}
# All that a header may say about a house price itself: its base, unit, publisher, market and statistic.
DESCRIPTION = _vocabulary(
    r"[^:|()]*= ?100|\((?:[^()]*[\d%元$£€¥][^()]*|[万千点])\)|[万千]?元(?:[/每](?:平方?米?|m2))|单位"
    r"|(?<=[-:( ])\w+(?:局|研究[所院]|银行|协会)|(?:国家)?统计局|中国?指数?研究院"
    r"|中指院?|中原地产|安居客|房天下|贝壳|链家|克而瑞|房价行情网"
    r"|\d+个?大中城市|百城|全市|(?:二手|存量|新建|新|一手|商品|住)房|二手|存量|新建|一手|商品|住宅|房屋|房地产"
    r"|销售|成交|挂牌|网签|交易|样本|参考|市场|平均[数值]?|中位[数值]?|月度|[均房单售楼]?价格?"
    r"|指数|环比|同比|定基比?|当月值?|涨跌?幅|增长率?|%",
    r"prices?|index|idx|hpi|zhvi|values?|average|avg|mean|median|resale|second.?hand|existing|used|commodity"
    r"|hous(?:e|ing)|homes?|residential|property|list(?:ing)?|asking|sales?|sold|transactions?|unit|monthly"
    r"|mom|yoy|mm|yy|pct|yuan|rmb|cny|usd|per|of|sqm|(?<=per )m2|(?<=ice )m2"
    r"|nbs|wind|choice|zillow|redfin|anjuke|lianjia"
    r"|new(?= (?:price|home|hous|mom|yoy)|\)|$)",
)


def spelled_out(words: str) -> str:
    """median_price and MedianPrice as separate words, in their own case."""
    return re.sub(r"_|(?<=[a-z]{2})(?=[A-Z])", " ", simplified(words))


@lru_cache(maxsize=100_000)
def plain(words: str) -> str:
    """Text as the patterns here expect it."""
    return re.sub(r"(?<=[^\x00-\x7f]) (?=[^\x00-\x7f])", "", folded(spelled_out(words))).strip(" :*")


def without_brackets(words: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]", "", plain(words)).strip()


def is_named(name: str | None, caption: str, number: int) -> bool:
    """Whether a user's name for a column is its caption or its number."""
    return bool(name) and plain(name) in (plain(caption), without_brackets(caption), str(number))


def matching(names: Iterable[str], choices: list[list[str]]) -> Iterator[int]:
    """Which choices, each with several spellings, a user's names for columns fit best."""
    for name in names:
        exact = [n for n, texts in enumerate(choices) if plain(name) in map(plain, texts)]
        bare = [n for n, texts in enumerate(choices) if plain(name) in map(without_brackets, texts)]
        if not (
            found := exact or bare or [n for n, its in enumerate(choices) if plain(name) in plain(its[0])]
        ):
            raise InputError(f"It has no column {name}. Name one of: {some((c[0] for c in choices), 40)}.")
        yield from found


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
def is_no_price(words: str) -> bool:
    """Something else, a count of sales, or a change over a span that is not stated."""
    said = plain(words)
    return bool(
        NOT_PRICE.search(said) or _SALES.match(said) or (_RELATIVE.search(said) and not measure_in(said))
    )


def names_figures(words: str) -> bool:
    return bool(PRICE.search(plain(words)) or is_no_price(words) or ECONOMIC.search(words))


def is_sure_price(words: str) -> bool:
    return is_price(words) and bool(SURE_PRICE.search(plain(words)) or "price" in plain(words))


def is_home_price(words: str) -> bool:
    """In a list of deals, a total is a price too."""
    said = re.sub("总价|金额|amount", "价", plain(words)).replace("面积", "")
    return bool(re.search("价|price|元", said)) and not (
        is_no_price(said) or measure_in(said) or "指数" in said
    )


@lru_cache(maxsize=100_000)
def is_price(words: str) -> bool:
    return bool(PRICE.search(plain(words))) and not is_no_price(words)
