"""Stand-ins for the statistics bureau and for Eastmoney's data centre."""

import re
from itertools import zip_longest

from tests.standins.replies import NOT_FOUND, as_json, chinese, page, table
from tests.standins.world import RELEASE_DAY, label, number

ITEMS_A_PAGE = 15
MONTHLY_REPORTS = {
    "RPT_ECONOMY_CURRENCY_SUPPLY": ("BASIC_CURRENCY", "BASIC_CURRENCY_SAME", "CURRENCY", "CURRENCY_SAME"),
    "RPT_ECONOMY_CPI": ("NATIONAL_SAME", "NATIONAL_SEQUENTIAL"),
    "RPT_ECONOMY_INDUS_GROW": ("BASE_SAME", "BASE_ACCUMULATE"),
    "RPT_ECONOMY_ASSET_INVEST": ("BASE", "BASE_SAME", "BASE_SEQUENTIAL", "BASE_ACCUMULATE"),
}


def nbs(site, path, query):
    months = site.months("nbs")
    if found := re.fullmatch(r"/sj/zxfb/(?:index_(\d+)\.html)?", path):
        return _list(months[-24:], int(found[1] or 0))
    if (found := re.fullmatch(r"/sj/zxfb/\d+/t(\d+)\.html", path)) and label(int(found[1])) in months:
        return release(site, label(int(found[1])))
    return NOT_FOUND


def _title(month):
    return f"{chinese(month)}份70个大中城市商品住宅销售价格变动情况"


def _list(months, at):
    items = []
    for month in reversed(months):
        others = [
            f"{chinese(month)}份{subject}" for subject in ("居民消费价格", "能源生产情况", "工业增加值")
        ]
        items += [(title, "./other.html") for title in others]
        items.append((_title(month), f"./{month.replace('-', '')}/t{number(month)}.html"))
    shown = items[at * ITEMS_A_PAGE : (at + 1) * ITEMS_A_PAGE]
    rows = "".join(f"<li><a href='{href}' title='{title}'>{title[:12]}...</a></li>" for title, href in shown)
    script = f"<script>createPageHTML({-(-len(items) // ITEMS_A_PAGE)}, {at}, 'index', 'html');</script>"
    return page("数据发布 - 国家统计局", f"<div class='list-content'><ul>{rows}</ul></div>{script}")


def release(site, month):
    third = [] if month.endswith("-01") else ["累计"]
    body = f"<p>{label(number(month) + 1).replace('-', '/')}/{RELEASE_DAY} 09:30</p>"
    for at, (market, words) in enumerate([("new", "新建商品住宅"), ("resale", "二手住宅")], 1):
        halves = [
            ["　".join(city), *(site.index(city, market, month, each) or "-" for each in ("mom", "yoy"))]
            + [100.0] * len(third)
            for city in site.cities
        ]
        pairs = zip_longest(halves[::2], halves[1::2], fillvalue=[""] * len(halves[0]))
        header = [["城市", "环比", "同比", *third] * 2, ["上月=100", "上年同月=100"] * 2]
        body += f"<p><b>表{at}：</b>{chinese(month)}70个大中城市{words}销售价格指数</p>"
        body += table(header + [left + right for left, right in pairs])
    return page(f"{_title(month)} - 国家统计局", body)


def eastmoney(site, path, query):
    if path != "/api/data/v1/get":
        return NOT_FOUND
    rows = _report(site, query["reportName"])
    size, at = min(int(query["pageSize"]), site.page_size), int(query["pageNumber"])
    if not (shown := rows[::-1][(at - 1) * size : at * size]):
        return as_json({"result": None, "success": False, "message": "返回数据为空", "code": 9201})
    result = {"pages": -(-len(rows) // size), "count": len(rows), "data": shown}
    return as_json({"result": result, "success": True, "message": "ok", "code": 0})


def _report(site, name):
    if name == "RPT_ECONOMY_HOUSE_PRICE":
        return [_house_prices(site, city, month) for month in site.months("nbs") for city in site.cities]
    months = site.months("eastmoney")
    if name in MONTHLY_REPORTS:
        has_january = "BASE_SAME" not in MONTHLY_REPORTS[name]
        return [
            {"REPORT_DATE": f"{month}-01 00:00:00"}
            | {column: site.indicator(name + column, month) for column in MONTHLY_REPORTS[name]}
            for month in months
            if has_january or not month.endswith("-01")
        ]
    # Rates change on the 5th of every sixth month, and are announced in the month before.
    changes = [month for month in months if number(month) % 6 == 0 or month == months[0]]
    return [_rate_change(name, month, round(site.indicator(name, month) / 20, 2)) for month in changes]


def _house_prices(site, city, month):
    return {"REPORT_DATE": f"{month}-01 00:00:00", "CITY": city} | {
        f"{prefix}_{suffix}": site.index(city, market, month, measure, "eastmoney")
        for prefix, market in (("FIRST_COMHOUSE", "new"), ("SECOND_HOUSE", "resale"))
        for suffix, measure in (("SEQUENTIAL", "mom"), ("SAME", "yoy"))
    }


def _rate_change(name, month, rate):
    announced, effective = f"{label(number(month) - 1)}-25 00:00:00", f"{month}-05 00:00:00"
    return {
        "RPT_ECONOMY_DEPOSIT_RESERVE": {
            "REPORT_DATE": announced,
            "TRADE_DATE": f"{month[:4]}年{month[5:]}月05日",
            "INTEREST_RATE_BA": rate,
            "INTEREST_RATE_SA": rate - 1,
        },
        "RPT_ECONOMY_DEPOSIT_RATE": {
            "PUBLISH_DATE": announced,
            "REPORT_DATE": effective,
            "DEPOSIT_RATE_BA": rate - 1,
            "LOAN_RATE_SA": rate,
        },
        "RPTA_WEB_RATE": {"TRADE_DATE": effective, "LPR1Y": rate, "LPR5Y": rate + 1, "RATE_2": 4.9},
    }[name]
