"""Writes known prices in any layout, among extra columns, units, notes and publishers."""

import csv
from dataclasses import dataclass

from tests.ingest.files.saving import save_book

CITIES = ["北京", "上海", "武汉", "成都", "杭州", "西安", "洛阳"]
DISTRICTS = {"武汉": ["江岸", "洪山", "汉阳", "光谷"], "成都": ["锦江", "武侯", "青羊", "麓湖"]}
PRICE_HEADERS = [
    "均价", "房价", "住宅均价", "平均价格", "成交均价", "商品房平均销售价格", "挂牌均价", "样本住宅均价",
    "单价", "price", "avg_price", "House Price", "MedianPrice",
]  # fmt: skip
PUBLISHERS = ["国家统计局", "安居客", "中指研究院", "Wind", "某研究所", "市住建局", "Acme Data"]
UNITS = {"": 1, "(元/㎡)": 1, "（元/平方米）": 1, "(万元/㎡)": 10_000, " (yuan/m2)": 1}
DATES = ["{y}-{m:02}", "{y}年{m}月", "{y}{m:02}", "{y}/{m}/1", "{y}.{m:02}", "{y}-{m:02}-28", "{y}M{m:02}"]
# Each with the size of its figures. Many are as large as a price.
EXTRAS = {
    "房价走势": 12_000, "房价网": 9000, "买房": 14_000, "公积金": 21_000, "房贷利率": 800, "二手房出售": 5000,
    "房价会跌吗": 7000, "楼盘": 3000, "M2同比": 9, "CPI": 101, "居民消费价格指数": 102, "成交量": 9000,
    "成交套数(套)": 11_000, "销售面积(万㎡)": 150, "人均可支配收入(元)": 16_000, "GDP(亿元)": 17_000,
    "土地成交均价": 8000, "租金(元/㎡/月)": 45, "5年期LPR": 4, "库存": 20_000, "房地产开发投资累计值": 13_000,
    "带看人次": 15_000, "population": 12_000, "mortgage_rate": 5, "sales_volume": 10_000, "oil_price": 80,
    "螺纹钢价格": 4000, "x1": 14_000, "环比": 0.6, "同比(%)": 3,
}  # fmt: skip


@dataclass
class Written:
    rows: list
    # What the reader should find, as `saving.values` gives it, and the city for a file that names none.
    truth: dict
    city: str | None


def invent(random):
    months = [(2022 + n // 12, n % 12 + 1) for n in range(random.randrange(6), random.randrange(11, 20))]
    form, unit = random.choice(DATES), random.choice(list(UNITS))
    dates = [form.format(y=year, m=month) for year, month in months]
    header = random.choice(PRICE_HEADERS)
    market = random.choice(["", "", "new", "resale"]) if not header.isascii() else ""
    header = {"new": "新房", "resale": "二手房", "": ""}[market] + header + unit
    if random.random() < 0.2:
        header += random.choice(["-{}", "({})", ":{}"]).format(random.choice(PUBLISHERS))

    city = random.choice(list(DISTRICTS))
    level = random.choice(["lone", "cities", "districts"])
    names = {"lone": [""], "cities": random.sample(CITIES, 3), "districts": random.sample(DISTRICTS[city], 3)}
    prices = {name: _series(random, random.randrange(12_000, 30_000), len(months)) for name in names[level]}
    truth = {
        " ".join(filter(None, [city * (level != "cities"), name, market, f"{year}-{month:02}"])): price
        for name, its in prices.items()
        for (year, month), price in zip(months, its, strict=True)
    }
    written = {name: [price / UNITS[unit] for price in its] for name, its in prices.items()}
    extras = {name: EXTRAS[name] for name in random.sample(list(EXTRAS), random.randrange(6))}
    lay_out = random.choice([_long, _wide, _across, _two_headers])
    rows = lay_out(random, dates, header, written, extras, "城市" if level == "cities" else "区域")
    return Written(_decorated(random, rows), truth, None if level == "cities" else city)


def save(random, rows, folder):
    if random.random() < 0.15:
        return save_book(folder, {"Sheet1": rows})
    with (folder / "data.csv").open(
        "w", newline="", encoding=random.choice(["utf-8-sig", "gb18030"])
    ) as file:
        csv.writer(file, delimiter=random.choice(",,\t")).writerows(rows)
    return folder / "data.csv"


def _series(random, size, count):
    return [round(size * random.uniform(0.97, 1.03), None if size > 200 else 2) for _ in range(count)]


def _long(random, dates, header, prices, extras, caption):
    columns = {"月份": dates * len(prices), header: [price for its in prices.values() for price in its]}
    if "" not in prices:
        columns[caption] = [name for name in prices for _ in dates]
    columns |= {name: _series(random, size, len(dates) * len(prices)) for name, size in extras.items()}
    if random.random() < 0.3:
        columns["数据来源"] = [random.choice(PUBLISHERS)] * len(columns[header])
    order = random.sample(list(columns), len(columns))
    return [order, *map(list, zip(*(columns[name] for name in order), strict=True))]


def _wide(random, dates, header, prices, extras, caption):
    form = random.choice(["{name}{header}", "{name} {header}", "{header}:{name}", "{name}_{header}"])
    columns = {form.format(name=name, header=header).strip(" :_"): its for name, its in prices.items()}
    columns |= {name: _series(random, size, len(dates)) for name, size in extras.items()}
    order = random.sample(list(columns), len(columns))
    return [["时间", *order], *map(list, zip(dates, *(columns[name] for name in order), strict=True))]


def _across(random, dates, header, prices, extras, caption):
    if "" in prices or random.random() < 0.5:
        rows = _wide(random, dates, header, prices, extras, caption)
        return list(map(list, zip(*rows, strict=True)))
    return [[header], [caption, *dates], *([name, *its] for name, its in prices.items())]


def _two_headers(random, dates, header, prices, extras, caption):
    if "" in prices:
        return _wide(random, dates, header, prices, extras, caption)
    columns = [
        [name * (not place), title, *(_series(random, extras[title], len(dates)) if place else its)]
        for name, its in prices.items()
        for place, title in enumerate([header, *list(extras)[:2]])
    ]
    return list(map(list, zip(["月份", "", *dates], *columns, strict=True)))


def _decorated(random, rows):
    publisher = random.choice(PUBLISHERS)
    above = random.choice(
        [[], [], [["月度数据表"], []], [[f"数据来源：{publisher}"]], [["导出时间：2024-03-05"]]]
    )
    below = random.choice([[], [[], [f"来源：{publisher}"]], [["注：2022年起调整了样本。"]]])
    return above + rows + below
