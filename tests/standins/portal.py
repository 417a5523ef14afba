"""A stand-in for the statistics bureau's data portal."""

from tests.standins.replies import NOT_FOUND, as_json
from tests.standins.world import label, number

# By table: the ids of its amount and its growth, and the size of its amounts.
TABLES = {
    "0ae633cdb85f4a8397650831b2b27e50": (
        "d353226cf0434c929b6299f8d4987754",
        "50a37fbef1d04be68f15d82b711783bf",
        60,
    ),
    "cac0766314e045ea82f69886aabd31b0": (
        "17660a75e3494e389bad3658ff124995",
        "d0bfd7e4b56a4bb98cea7cfd141475d9",
        40,
    ),
    "e9bb62c29eaa49f0b6e88548fc3924aa": (
        "d324a9c4f1a34dd2b38a85e979a54554",
        "206c52536182472aae8e01b52aaeb201",
        51,
    ),
}


def portal(site, path, query):
    if path != "/dg/website/publicrelease/web/external/stream/esData":
        return NOT_FOUND
    amount_id, growth_id, size = TABLES[query["cid"]]
    first, last = (number(f"{code[:4]}-{code[4:6]}") for code in query["dts"][0].split("-"))
    published = [month for month in site.months("nbs_portal") if not month.endswith("-01")]

    def values(month):
        level = site.indicator("floor", month) if month in published else 0
        figures = {amount_id: (size * level * int(month[5:]), "万平方米"), growth_id: (level - 100, "%")}
        return [
            {
                "_id": id_,
                "value": f"{value:.2f}" if level else "",
                "du_name": unit,
                "da": query["das"][0]["value"],
            }
            for id_, (value, unit) in figures.items()
            if id_ in query["indicatorIds"]
        ]

    months = map(label, range(last, first - 1, -1))
    data = [{"code": f"{month.replace('-', '')}MM", "values": values(month)} for month in months]
    return as_json({"data": data, "success": True, "state": 20000})
