"""A home after 120 monthly runs of 140 indices and seven models, against the same home after one run.

The forecasts are made up, since only their number matters. Times are the least CPU seconds of a few tries.
"""

import os
import resource
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from datetime import date
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sqlalchemy import Engine, Table

from benchmarks.timing import FANGJIA
from flows.settings import Settings
from flows.steps.intake.batches import store_batch
from flows.steps.intake.quality import check_quality
from ingest.batch import INDEX, Batch
from ingest.regions.cities import city_table
from storage.database import open_database, reading, writing
from storage.figures.history import final_prices
from storage.figures.inputs import checksums
from storage.outlook import GroupResults, store_group
from storage.results import Results, store_results
from storage.runs import begin_run, record_collection, update_run
from storage.schema import group_levels, group_paths

RUNS, FIRST_MONTHS, TRIES = 120, 72, 3
HORIZONS = np.arange(1, 13)
COLLECTIONS_A_MONTH = 30
VIEWS = ("latest_forecasts", "track_record", "group_forecasts", "group_track_record")


def published(months: pd.PeriodIndex) -> pd.DataFrame:
    cities = [city.name for city in city_table().values() if city.tier]
    keys = {"city": cities, "market": ["new", "resale"], "month": months.astype(str)}
    figures = pd.MultiIndex.from_product(list(keys.values()), names=list(keys)).to_frame(index=False)
    changes = np.random.default_rng(0).normal(100.1, 0.4, len(figures)).round(1)
    return figures.assign(district="", measure="mom", unit=INDEX, value=changes)


def made_up_results(figures: pd.DataFrame, origin: pd.Period) -> Results:
    known = figures[figures["month"].astype(str) <= str(origin)]
    levels = 100 * (known["value"] / 100).groupby(known["series_id"]).prod().rename("origin_value")
    fits = levels.reset_index().merge(pd.DataFrame({"model": Settings().models}), how="cross")
    fits = fits.assign(status="done", reason="", origin=str(origin), stale=0)
    months = pd.DataFrame({"horizon": HORIZONS, "month": [str(origin + h) for h in HORIZONS]})
    rows = fits.merge(months, how="cross")
    bands = {"forecast": 1, "lo80": 0.98, "hi80": 1.02, "lo95": 0.96, "hi95": 1.04}
    forecasts = rows.assign(p_fall=0.5, mom=100.0, **{k: rows["origin_value"] * v for k, v in bands.items()})
    scores = rows.assign(origins=24, error=1.0, naive_error=1.2, coverage80=0.8, coverage95=0.95)
    used = pd.DataFrame({"series_id": levels.index, "through": str(origin), "panel": 0})
    return Results(
        fits, forecasts, scores, *[pd.DataFrame()] * 3, used.assign(checksum=checksums(known, used))
    )


def made_up_group(name: str, market: str, origin: pd.Period) -> GroupResults:
    fit = {"name": name, "market": market, "definition": "", "origin": str(origin), "origin_value": 100.0}
    paths = pd.DataFrame({"horizon": HORIZONS, "month": [str(origin + h) for h in HORIZONS]})
    history = pd.DataFrame({"month": pd.period_range(end=origin, periods=FIRST_MONTHS + RUNS).astype(str)})

    def filled(frame: pd.DataFrame, table: Table) -> pd.DataFrame:
        return frame.assign(**{name: 100 for name in table.columns.keys() if name not in frame})  # noqa: SIM118

    fit |= {"weight_share": 1.0, "series": 70, "short_history": 0}
    return GroupResults(fit, filled(history, group_levels), filled(paths, group_paths), *[pd.DataFrame()] * 3)


def collect(engine: Engine, figures: pd.DataFrame) -> None:
    with writing(engine) as connection:
        store_batch(connection, Batch("nbs", "site", 15, figures), date.today())
    check_quality(engine)


def fill(folder: Path, runs: int) -> Callable[[], None]:
    """Fill a home, and return the collection of its next month."""
    folder.mkdir()
    engine = open_database(f"sqlite:///{folder / 'fangjia.db'}")
    months = pd.period_range(end=pd.Period(date.today(), "M") - 1, periods=FIRST_MONTHS + runs + 1)
    figures = published(months)
    collect(engine, figures[figures["month"] == str(months[0])])
    with reading(engine) as connection:
        ids = final_prices(connection, date.max, "nbs")[["city", "market", "series_id"]]
    with writing(engine) as connection:
        record = {"version": "", "settings": "{}", "flow_run_id": "", "seed": 0}
        for origin in months[FIRST_MONTHS:-1]:
            started = f"{origin + 1}-20T11:00:00+08:00"
            for _ in range(COLLECTIONS_A_MONTH):
                run_id = begin_run(connection, flow="collect", started_at=started, **record)
                record_collection(connection, run_id, "nbs", "ok", "", started)
                update_run(connection, run_id, status="completed")
            store_results(connection, run_id, made_up_results(figures.merge(ids), origin))
            for name, market in product(("all", "tier1", "tier2", "tier3"), ("new", "resale")):
                store_group(connection, run_id, "nbs", 0, made_up_group(name, market, origin))
            update_run(connection, run_id, fingerprint="")
    # The prices come last and at once, which leaves the same rows and scores the forecasts only once.
    collect(engine, figures[figures["month"] < str(months[-1])])
    return partial(collect, engine, figures[figures["month"] == str(months[-1])])


def cpu_seconds(work: Callable[[], object]) -> float:
    def used() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    started = used()
    work()
    return used() - started


def costs(folder: Path, runs: int) -> dict[str, float]:
    next_month = fill(folder, runs)

    def view(name: str) -> None:
        with closing(sqlite3.connect(folder / "fangjia.db")) as database:
            database.execute(f"SELECT * FROM {name}").fetchall()

    def command(*arguments: str) -> None:
        environment = os.environ | {"FANGJIA_HOME": str(folder)}
        subprocess.run([FANGJIA, *arguments], env=environment, check=True, capture_output=True)

    work = {
        **{name: partial(view, name) for name in VIEWS},
        **{
            words: partial(command, *words.split())
            for words in ("show 成都", "show 全国", "status", "report")
        },
    }
    return {name: min(cpu_seconds(each) for _ in range(TRIES)) for name, each in work.items()} | {
        "storing a new month": cpu_seconds(next_month),
        "megabytes": (folder / "fangjia.db").stat().st_size / 1e6,
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        table = pd.DataFrame({f"{runs} runs": costs(Path(folder, str(runs)), runs) for runs in (1, RUNS)})
    print(table.assign(ratio=table.iloc[:, 1] / table.iloc[:, 0]).round(4).to_string())


if __name__ == "__main__":
    main()
