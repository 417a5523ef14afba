"""A stand-in for Baidu Index, with its substitution cipher."""

import json
import random
import string
from datetime import date, timedelta

from tests.standins.replies import NOT_FOUND, as_json

PLAIN = "0123456789,.%+-"
SECRETS = {
    "FANGJIA_BAIDU_COOKIE": "BAIDUID=standin0visitor; BDUSS=standin~login~0123456789abcdef",
    "FANGJIA_BAIDU_CIPHER_TEXT": "1700000000000_1700000000001_c3RhbmQtaW4/dG9rZW4+IQ==",
}


def key_for(uniqid):
    chance = random.Random(uniqid)
    return "".join(chance.sample(string.ascii_letters, 15) + chance.sample(PLAIN, 15))


def refusal(status, message):
    return as_json({"status": status, "data": "", "message": message})


def series_reply(series, start, end, uniqid, step="day"):
    """`series` maps each keyword to its pairs of searches from computers and phones; 0 is an empty slot."""
    key = key_for(uniqid)
    cipher = str.maketrans(key[15:], key[:15])
    indexes, ratios = [], []
    for keyword, pairs in series.items():
        word = [{"name": keyword.lower(), "wordType": 1}]
        channels = {
            "all": [pc + wise for pc, wise in pairs],
            "pc": [p[0] for p in pairs],
            "wise": [p[1] for p in pairs],
        }
        encoded = {
            name: {
                "startDate": str(start),
                "endDate": str(end),
                "data": ",".join(str(v or "") for v in values).translate(cipher),
            }
            for name, values in channels.items()
        }
        indexes.append({"word": word, "type": step, **encoded})
        ratios.append(
            {"word": word} | {name: {"avg": sum(v) // max(len(v), 1)} for name, v in channels.items()}
        )
    return as_json(
        {
            "status": 0,
            "message": 0,
            "data": {"userIndexes": indexes, "generalRatio": ratios, "uniqid": uniqid},
        }
    )


def baidu(site, path, query):
    if path == "/Interface/ptbk":
        return as_json({"status": 0, "data": key_for(query["uniqid"])})
    if path != "/api/SearchApi/index":
        return NOT_FOUND
    keywords = [group[0]["name"] for group in json.loads(query["word"])]
    if len(keywords) > 5 or site.unindexed.intersection(keywords):
        return refusal(10002, "bad request")
    start = date.fromisoformat(query["startDate"])
    end = min(date.fromisoformat(query["endDate"]), site.today - timedelta(1))
    is_weekly = (end - start).days >= 366
    days = [start + timedelta(n) for n in range(0, (end - start).days + 1, 7 if is_weekly else 1)]
    series = {
        keyword: [site.searches(keyword, int(query["area"]), day) for day in days] for keyword in keywords
    }
    return series_reply(series, start, end, f"{len(site.requests):032x}", "week" if is_weekly else "day")
