"""Every command on a small and a large input, and how the monthly run grows from 300 to 3,000 series."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import FANGJIA, Cost, measure
from tests.standins.server import StandIn

MONTHS = 180
INDICATORS = 24
SIZES = (20, 300, 3000)


def write_inputs(folder: Path, count: int) -> None:
    """Simulated districts, ten to a city, with the last month in a file of its own; and indicators."""
    random = np.random.default_rng(1)
    months = pd.period_range("2010-01", periods=MONTHS + 1, freq="M").astype(str)

    def cycles(rows: int, size: float) -> np.ndarray:
        return pd.DataFrame(random.normal(0, size, (MONTHS + 1, rows))).ewm(alpha=0.2).mean().to_numpy()

    changes = 0.002 + cycles(1, 0.01) + cycles(count // 10, 0.015).repeat(10, axis=1) + cycles(count, 0.01)
    levels = 12_000 * np.exp(changes.cumsum(axis=0) + random.normal(0, 0.004, changes.shape))
    names = pd.MultiIndex.from_product(
        [[f"模拟{n}" for n in range(count // 10)], list("甲乙丙丁戊己庚辛壬癸")]
    )
    prices = pd.DataFrame(levels.round(), months, names).unstack().rename("price")
    prices = prices.rename_axis(["city", "district", "month"]).reset_index()
    prices[prices["month"] < months[-1]].to_csv(folder / "prices.csv", index=False)
    prices[prices["month"] == months[-1]].to_csv(folder / "next.csv", index=False)
    indicators = pd.DataFrame(cycles(INDICATORS, 1), months).add_prefix("indicator_")
    indicators.rename_axis("month").to_csv(folder / "indicators.csv")


def on_stored_prices(folder: Path, count: int) -> dict[str, Cost]:
    write_inputs(folder, count)

    def fangjia(*arguments: object) -> Cost:
        return measure(FANGJIA, *arguments, home=folder / "home")

    fangjia("import", folder / "indicators.csv", "--kind", "indicator")
    costs = {"import": fangjia("import", folder / "prices.csv"), "forecast, first": fangjia("forecast")}
    fangjia("import", folder / "next.csv")
    libraries = [measure(sys.executable, "-c", "import pandas, sqlalchemy", home=folder) for _ in range(5)]
    return costs | {
        "forecast, next month": fangjia("forecast"),
        "backtest": fangjia("backtest", folder / "prices.csv"),
        "show": min((fangjia("show", "模拟1", "甲") for _ in range(5)), key=lambda cost: cost.seconds),
        "(importing pandas and SQLAlchemy)": min(libraries, key=lambda cost: cost.seconds),
        "explain": fangjia("explain", "模拟1", "甲"),
        "status": fangjia("status"),
        "report": fangjia("report"),
        "export, CSV": fangjia("export", "--output", folder / "out.csv"),
        "export, xlsx": fangjia("export", "--output", folder / "out.xlsx"),
        "withdraw": fangjia("withdraw", 2),
    }


def on_stand_in_sites(folder: Path, cities: int, months: int) -> dict[str, float]:
    with StandIn(cities=cities, months=months) as site:
        collect = json.dumps(site.settings().model_dump(mode="json"))
        environment = {"FANGJIA_COLLECT": collect, "FANGJIA_TODAY": site.today.isoformat()}
        return {
            "collect, first": measure(FANGJIA, "collect", home=folder, **environment).seconds,
            "collect, again": measure(FANGJIA, "collect", home=folder, **environment).seconds,
            "run, first forecasts": measure(FANGJIA, "run", home=folder, **environment).seconds,
            "serve, until ready": until_serving(environment | {"FANGJIA_HOME": str(folder)}),
        }


def until_serving(environment: dict[str, str]) -> float:
    started = time.perf_counter()
    command = [FANGJIA, "serve", "--port", "0"]
    with subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        if not server.stdout.readline().startswith(b"Serving"):
            raise SystemExit("serve did not start")
        seconds = time.perf_counter() - started
        server.kill()
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for command in ("demo", "settings"):
            print(f"{command}: {measure(FANGJIA, command, home=folder).seconds:.1f} s")
        sites = {
            f"{n} cities, {m} months": on_stand_in_sites(folder / f"site{n}", n, m)
            for n, m in ((3, 40), (70, 187))
        }
        print(pd.DataFrame(sites).round(1).to_string(), flush=True)
        costs = {}
        for count in SIZES:
            (folder / str(count)).mkdir()
            costs[count] = on_stored_prices(folder / str(count), count)
    seconds = pd.DataFrame(costs).map(lambda cost: cost.seconds).add_suffix(" series")
    memory = {command: cost.megabytes for command, cost in costs[SIZES[-1]].items()}
    growth = seconds.iloc[:, -1] / seconds.iloc[:, -2]
    print(seconds.assign(growth=growth, peak_mb=pd.Series(memory).round()).round(2).to_string())


if __name__ == "__main__":
    main()
