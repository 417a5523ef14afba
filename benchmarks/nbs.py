"""Reading a release of the official index, against `pandas.read_html` on the same page."""

import io
import time
from collections.abc import Callable
from functools import partial

import pandas as pd

from ingest.collection.saved import read_saved
from tests.shared_data import DATA
from tests.standins.official import release
from tests.standins.server import StandIn

ROUNDS = 5


def best_cpu_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def read_with_pandas(page: bytes) -> object:
    return pd.read_html(io.BytesIO(page), flavor="lxml", encoding="utf-8")


def main() -> None:
    pages = {path.stem: path.read_bytes() for path in sorted((DATA / "replies/nbs").glob("release-*.html"))}
    if not pages:
        print(
            "No real releases lie beside the checkout. This stand-in has two tables; they have six or more."
        )
        pages = {"stand-in": release(StandIn(cities=70), "2026-07").body.encode()}
    timings = []
    for name, page in pages.items():
        ours = best_cpu_seconds(partial(read_saved, page, None))
        theirs = best_cpu_seconds(partial(read_with_pandas, page))
        timings.append((ours, theirs))
        print(f"{name}: fangjia {ours * 1000:.0f} ms, read_html {theirs * 1000:.0f} ms, {theirs / ours:.1f}x")
    ours, theirs = map(sum, zip(*timings, strict=True))
    worst = min(peer / own for own, peer in timings)
    print(f"All pages: {theirs / ours:.1f}x faster; the worst page {worst:.1f}x (target 2x).")


if __name__ == "__main__":
    main()
