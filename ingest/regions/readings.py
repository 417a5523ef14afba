"""The pinyin of place names, in which some characters are not read as they are in everyday words."""

import re

# A name listed whole comes before its characters.
READINGS = {
    "长子": "zhangzi", "六合": "luhe", "闵行": "minhang", "莘庄": "xinzhuang", "洪洞": "hongtong",
    "繁峙": "fanshi", "涡阳": "guoyang", "单县": "shanxian", "浚县": "xunxian", "召陵": "shaoling",
    "荥经": "yingjing", "筠连": "junlian", "宕昌": "tanchang", "称多": "chenduo", "伽师": "jiashi",
    "泊头": "botou", "珲春": "hunchun", "穆棱": "muling", "覃塘": "qintang", "万柏林": "wanbailin",
    "都": "du", "长": "chang", "朝": "chao", "厦": "xia", "蚌": "beng", "曾": "zeng", "什": "shi", "勒": "le",
}  # fmt: skip


def romanise(name: str) -> str:
    from pypinyin import lazy_pinyin  # slow to load, and rarely needed

    parts = re.split(f"({'|'.join(READINGS)})", name)
    return "".join(READINGS.get(part) or "".join(lazy_pinyin(part)) for part in parts)
