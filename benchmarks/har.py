"""Reading a HAR file, which is mostly images and scripts, against `json.loads` alone on the same file."""

import json
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.nbs import best_cpu_seconds
from ingest.collection.har import read_har
from ingest.sources import SOURCES
from tests.standins.listing_sites import gotohui
from tests.standins.server import StandIn

IMAGES_A_PAGE = 19
IMAGE = {"text": "QUJD" * 25_000, "encoding": "base64"}


def entry(path: str, content: dict[str, str]) -> dict[str, object]:
    return {
        "request": {"url": SOURCES["gotohui"].url + path},
        "response": {"status": 200, "content": content},
    }


def parse(path: Path) -> object:
    return json.loads(path.read_bytes())


def main() -> None:
    page = entry("/fjdata-1", {"text": gotohui(StandIn(), "/fjdata-1", {}).body})
    visit = [page, *[entry("/image.png", IMAGE)] * IMAGES_A_PAGE]
    with TemporaryDirectory() as folder:
        path = Path(folder, "visit.har")
        for pages in (1, 100):
            path.write_text(json.dumps({"log": {"entries": visit * pages}}, ensure_ascii=False), "utf-8")
            ours, bare = (best_cpu_seconds(partial(read, path)) for read in (read_har, parse))
            megabytes = path.stat().st_size / 1e6
            print(f"{pages} page(s) in {megabytes:.0f} MB: fangjia {ours:.3f} s, json.loads {bare:.3f} s")


if __name__ == "__main__":
    main()
