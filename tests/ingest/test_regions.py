import subprocess
import sys
from collections import Counter

import pytest

from ingest.errors import InputError
from ingest.regions.cities import city_table, site_codes
from ingest.regions.names import (
    city_name,
    district_name,
    find_region,
    pinyin,
    province_name,
    spellings,
    split_region,
)

KNOWN = [
    ("北京", ""), ("北京", "朝阳"), ("北京", "海淀"),
    ("长春", "朝阳"), ("朝阳", ""), ("成都", ""), ("承德", ""),
    ("承德", "承德县"), ("承德", "承德"), ("吉林", ""), ("台州", ""), ("泰州", ""), ("New York, NY", ""),
    ("厦门", "思明"), ("厦门", "湖里"),
    ("淮南", "寿县"), ("青岛", "市南"), ("哈尔滨", ""), ("哈尔滨", "南岗"), ("乌鲁木齐", ""),
    ("成都", "新都"), ("成都", "郫都"), ("上海", "Pudong"), ("天津", "Binhai New Area"), ("Yulin", ""),
]  # fmt: skip


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("北 京", "北京"), ("秦　皇　岛", "秦皇岛"), ("襄樊", "襄阳"), ("襄樊市", "襄阳"), ("大理市", "大理"),
        ("大理白族自治州", "大理"), ("延边州", "延边"), ("锡林郭勒盟", "锡林郭勒"), ("喀什地区", "喀什"),
        ("Beijing", "北京"), ("XI'AN", "西安"), ("Chongqing City", "重庆"), ("Harbin", "哈尔滨"),
        ("Suzhou", "苏州"), ("Fuzhou", "福州"), ("Taizhou", "Taizhou"), ("广州", "广州"), ("盐城市", "盐城"),
        ("吉林市", "吉林"), ("吉林省", "吉林省"), ("Jilin Province", "吉林省"), ("河北省", "河北"),
        ("宁夏回族自治区", "宁夏"), ("海南藏族自治州", "海南州"), ("中国", "全国"), ("承德县", "承德县"),
        ("诸城市", "诸城"), ("一线城市", "一线城市"),
        (" New  York, NY", "New York, NY"), ("Kansas City", "Kansas City"),
        ("Округ № 4", "Округ № 4"),
    ],
)  # fmt: skip
def test_a_city_has_one_spelling(written, name):
    assert city_name(written) == name
    assert city_name(name) == name


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("朝阳区", "朝阳"), ("浦东新区", "浦东"),
        ("长丰县", "长丰"), ("都江堰市", "都江堰"), ("东区", "东区"),
        ("高新", "高新区"), ("经济开发区", "经济开发区"), ("承德县", "承德县"), ("Brooklyn", "Brooklyn"),
    ],
)  # fmt: skip
def test_a_district_has_one_spelling(written, name):
    assert district_name(written) == name
    assert district_name(name) == name


def test_the_table_gives_each_city_its_province_tier_and_codes():
    table = city_table()
    assert Counter(city.tier for city in table.values() if city.tier) == {1: 4, 2: 31, 3: 35}
    assert {name for name, city in table.items() if city.tier} <= set(site_codes("baidu"))
    assert len(set(site_codes("baidu").values())) == len(site_codes("baidu"))
    assert all(province_name(city.province) == city.province for city in table.values())
    provinces = [table[name].province for name in ("北京", "吉林", "厦门", "衡水", "石河子")]
    assert provinces == ["北京", "吉林省", "福建", "河北", "新疆"]
    assert table["合肥"].site_codes == {"baidu": "189", "gotohui": "91", "anjuke": "hf", "creprice": "hf"}


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("广东省", "广东"), ("Guangdong", "广东"), ("广西壮族自治区", "广西"), ("北京市", "北京"),
        ("吉林省", "吉林省"), ("吉林", None), ("成都", None), ("全国", None), ("Ohio", None),
    ],
)  # fmt: skip
def test_a_province_has_one_spelling(written, name):
    assert province_name(written) == name


def test_a_full_address_is_split():
    assert split_region("北京市朝阳区") == ("北京", "朝阳区")
    assert split_region("广东省深圳市/南山") == ("深圳", "南山")
    assert split_region("承德县") is None


@pytest.mark.parametrize(
    ("queries", "region"),
    [
        (["成都", "成都市", "chengdu", "Cheng Du"], ("成都", "")),
        (["北京朝阳", "beijing chaoyang", "北京/朝阳区", "北京市朝阳区", "北京 朝阳"], ("北京", "朝阳")),
        (["海淀区", "haidian"], ("北京", "海淀")),
        (["朝阳市"], ("朝阳", "")),
        (["承德", "承德市"], ("承德", "")),
        (["承德县"], ("承德", "承德县")),
        (["寿县", "淮南寿县", "shouxian"], ("淮南", "寿县")),
        (["市南区", "青岛市南区", "青岛市市南区", "shinan"], ("青岛", "市南")),
        (["harbin", "haerbin"], ("哈尔滨", "")),
        (["Harbin Nangang"], ("哈尔滨", "南岗")),
        (["urumqi", "Ürümqi"], ("乌鲁木齐", "")),
        (["xindu", "chengdu xindu"], ("成都", "新都")),
        (["pidu", "Pidu District"], ("成都", "郫都")),
        (["上海 浦东", "上海市浦东新区", "浦东", "shanghai pudong", "Pudong New Area"], ("上海", "Pudong")),
        (["天津/滨海新区", "binhai"], ("天津", "Binhai New Area")),
        (["榆林市"], ("Yulin", "")),
        (["new york, ny"], ("New York, NY", "")),
    ],
)
def test_finds_the_region_meant(queries, region):
    assert {find_region(query, KNOWN) for query in queries} == {region}


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("朝阳", "朝阳市, 北京/朝阳, 长春/朝阳"),
        ("chaoyang", "朝阳市, 北京/朝阳, 长春/朝阳"),
        ("taizhou", "台州市, 泰州市"),
        ("厦门", "厦门/思明, 厦门/湖里"),
        ("chengdo", "nearest are: .*成都"),
        ("城都", "nearest are: 成都"),
        ("北京 浦东", "No stored region"),
        ("成都 心都", "No stored region"),
        ("吉林省", "No stored region"),
        ("", "No stored region"),
    ],
)
def test_lists_the_choices_or_the_nearest(query, message):
    with pytest.raises(InputError, match=message):
        find_region(query, KNOWN)


def test_place_names_are_read_as_their_people_read_them():
    names = ["新都", "长宁", "长子", "闵行", "六合", "六枝", "朝阳", "番禺", "什邡"]
    sounds = "xindu changning zhangzi minhang luhe liuzhi chaoyang panyu shifang"
    assert list(map(pinyin, names)) == sounds.split()


@pytest.mark.parametrize(
    ("region", "written"),
    [
        (("青岛", "市南"), ["青岛市南", "青岛市南区", "青岛市市南区", "qingdaoshinan"]),
        (("淮南", "寿县"), ["淮南寿县", "淮南市寿县", "huainanshouxian"]),
        (("哈尔滨", ""), ["哈尔滨", "哈尔滨市", "haerbin", "harbin"]),
        (("襄阳", ""), ["襄樊", "xiangfan"]),
        (("上海", "Pudong"), ["上海pudong", "shanghaipudong"]),
        (("New York, NY", ""), ["newyorkny"]),
    ],
)
def test_a_region_lists_its_spellings(region, written):
    assert set(written) <= set(spellings(*region))


def test_plain_lookups_load_nothing_heavy():
    code = (
        "import sys; from ingest.regions.names import find_region; find_region('chengdu', [('成都', '')]);"
        "sys.exit(bool({'pandas', 'pypinyin'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
