"""Stand-ins for the four listing sites, written from descriptions of their layouts."""

import json
import re

from pypinyin import lazy_pinyin

from ingest.regions.cities import site_codes
from tests.standins.replies import NOT_FOUND, as_json, chinese, page, table

MARKETS = ("resale", "new")


def _pinyin(name):
    return "".join(lazy_pinyin(name))


def _gotohui_places(site):
    places = {}
    for at, city in enumerate(site.cities):
        places[int(site_codes("gotohui").get(city, 500 + at))] = (city, "")
        places |= {1000 + 10 * at + n: (city, district) for n, district in enumerate(site.districts)}
    return places


def gotohui(site, path, query):
    places = _gotohui_places(site)
    if path == "/fjdata-9":
        rows = [[f"<a href='/fjdata-{id_}'>{city}</a>"] for id_, (city, part) in places.items() if not part]
        return page("某省房价 - 聚汇数据", table([["城市"], *rows]))
    found = re.fullmatch(r"/(?:fjdata-|years/)(\d+)(?:/(\d{4})/)?", path)
    if not found or int(found[1]) not in places:
        return NOT_FOUND
    (city, district), year = places[int(found[1])], found[2]
    months = site.months("gotohui")
    months = [month for month in months if month[:4] == year] if year else months[:-13:-1]
    if not months:
        return NOT_FOUND
    prices = {
        month: [site.price("gotohui", city, month, each, district) for each in MARKETS] for month in months
    }
    body = table([["选择", "数据名称"], ["", "常住人口"]], "class='ntable'")
    body += _old_gotohui(prices, year) if site.old_layouts else _new_gotohui(prices)
    if not year and not district:
        parts = [(id_, part) for id_, (of, part) in places.items() if of == city and part] + [(999, "市区")]
        link, header = ("", [["区域", "均价"]]) if site.old_layouts else ("class='housing-name'", [])
        body += table([*header, *([f"<a href='/fjdata-{id_}' {link}>{part}</a>", 1] for id_, part in parts)])
    heading = f"{year + '年' if year else ''}{city}{district}房价走势"
    return page(f"{heading} - 聚汇数据", f"<h1>{heading}</h1>{body}")


def _new_gotohui(prices):
    header = [
        "时间",
        "二手房总价<div>万元</div>",
        "二手房均价<div>元/㎡</div>",
        "新房均价<div>元/㎡</div>",
        "二手房同比(%)",
    ]
    rows = [[month, 310, *(f"{p:,}" if p else "--" for p in pair), "1.2"] for month, pair in prices.items()]
    return table([header, *rows], "class='data-table'")


def _old_gotohui(prices, year):
    rows = [
        [f"{int(month[5:])}月" if year else month, *(f"{p}元/㎡" if p else "" for p in pair)]
        for month, pair in prices.items()
    ]
    return table([["月份" if year else "日期", "二手房(元/㎡)", "新房(元/㎡)"], *rows], "class='ntable'")


def anjuke(site, path, query):
    cities = {site_codes("anjuke").get(city) or _pinyin(city): city for city in site.cities}
    districts = {_pinyin(district): district for district in site.districts}
    if path == "/fangjia/":
        listed = ",".join(f'{{name:"{city}",url_mark:"{slug}"}}' for slug, city in cities.items())
        return page(
            "全国房价 - 安居客", _nuxt(f"{{filterData:{{areaFilter:[{{sub_data_list:[{listed}]}}]}}}}", "")
        )
    found = re.fullmatch(r"/fangjia/([a-z]+)(\d{4})/(?:([a-z]+)/)?", path)
    if not found or found[1] not in cities:
        return NOT_FOUND
    city, year, district = cities[found[1]], found[2], districts.get(found[3], "")
    months = [month for month in reversed(site.months("anjuke")) if month[:4] == year]
    prices = {
        f"{chinese(month)}房价": site.price("anjuke", city, month, district=district) for month in months
    }
    if site.old_layouts:
        items = "".join(
            f"<li><a class='nostyle'><b>{title}</b><span>{price or '-'}元/㎡</span><em>--</em></a></li>"
            for title, price in prices.items()
        )
        parts = "".join(
            f"<a href='/fangjia/{found[1]}{year}/{slug}/'>{name}</a>" for slug, name in districts.items()
        )
        box = "<div class='fjlist-box boxstyle2'><ul>{}</ul></div>".format
        other = f"<li><a class='nostyle'><b>{year}年1月房价</b><span>1234元/㎡</span></a></li>"
        body = f"<span class='elem-l'>{parts}</span><div class='fjlist-wrap'>{box(items)}{box(other)}</div>"
    else:
        entries = ",".join(
            f'{{title:"{title}",avgPrice:"{price or "-"}",monthChange:b}}' for title, price in prices.items()
        )
        others = f'[{{title:"{year}年1月房价",avgPrice:1234}}]'
        lists = f"{{otherCitiesInSameProvince:{others},yearList:[{entries}]}}"
        state = f"{{infoList:{{cityName:a}},yearAreaData:{lists}}}"
        body = _nuxt(state, city)
    return page(f"{year}年{city}{district}房价走势图 - 安居客", body)


def _nuxt(state, city):
    call = f'(function(a,b,c){{return {{layout:"default",data:[{state}],error:c}}}}("{city}",-.5,void 0));'
    return f"<script>window.__NUXT__={call}</script>"


def creprice(site, path, query):
    cities = {f"c{at}": city for at, city in enumerate(site.cities)}
    districts = {f"D{at}": district for at, district in enumerate(site.districts)}
    if path == "/rank/citySel.html":
        listed = "".join(
            f"<a class='city' href='/city/{code}.html'>{city}</a>" for code, city in cities.items()
        )
        return page("选择城市 - 中国房价行情", f"<div class='citySel'>{listed * 2}</div>")
    if (found := re.fullmatch(r"/city/(\w+)\.html", path)) and found[1] in cities:
        parts = [
            f"<a href='/district/{code}.html?city={found[1]}'>{name}</a>" for code, name in districts.items()
        ]
        elsewhere = "<a href='/district/D9.html?city=other'>别处区</a>"
        return page(f"{cities[found[1]]}房价 - 中国房价行情", "".join(parts) + elsewhere)
    if path != "/market/chartsdatanew.html":
        return NOT_FOUND
    city, district = cities[query["city"]], districts.get(query["district"], "")
    rows = []
    for month in site.months("creprice")[-13:]:
        price = site.price("creprice", city, month, district=district)
        rows.append(
            {"month": f"{month[:4]}-{int(month[5:])}"} | ({"data": price, "count": 200} if price else {})
        )
    valuation = [row | {"data": 5000} for row in rows]
    offered = [row | {"value": 5000} for row in rows]
    charts = [
        {"chartsName": name, "chartsType": "price_line", "unit": "元/㎡", "flag": "1", "rows": rows}
        for name, rows in (("价值", valuation), ("供给", offered))
    ]
    return as_json({"code": 200, "isAllow": 1, "data": charts})


def cih(site, path, query):
    months = site.months("cih")[-12:]

    def entry(city, market, month):
        average = site.price("cih", city, month, market)
        return {
            "city": city,
            "date": f"{month[:4]}年{month[5:]}月",
            "average": average,
            "averageUnit": "元/平方米",
        }

    lists = {
        "/data/index/esfHouse.html": ("resale", "二手住宅"),
        "/data/index/newHouse.html": ("new", "新建住宅"),
    }
    cities = {f"/data/index/city/{_pinyin(city)}.html": city for city in site.cities}
    if path in lists:
        market, title = lists[path]
        rows = [entry(city, market, months[-1]) for city in site.cities]
        data = {"type": re.search(r"(\w+)\.html", path)[1], "cityIndexInfo": rows}
    elif path in cities:
        title = cities[path]
        data = {"cityName": title} | {
            key: [entry(title, market, month) for month in months]
            for key, market in (("esfHouseChartData", "resale"), ("newHouseChartData", "new"))
        }
    else:
        return NOT_FOUND
    script = f"window.__INITIAL_STATE__= {json.dumps({'data': data}, ensure_ascii=False)};(function(){{}}());"
    return page(f"{title}价格指数 - 中指云", f"<script>{script}</script>")
