"""Random sequences of commands, against a plain model of what should be stored and marked."""

import random
from dataclasses import dataclass, field
from statistics import fmean

import pytest

from ingest.errors import InputError
from tests.flows.homes import Home

CITIES = ["北京", "上海", "成都"]
MONTHS = ["2024-02", "2024-03", "2024-04", "2024-05"]
STEPS = 30


@dataclass
class Model:
    # Everything that arrived and was not withdrawn, oldest first: (import or None, source, figures).
    arrivals: list = field(default_factory=list)
    # For each run, by source and city: the origin, the panel's cities and the figures that it saw.
    runs: list = field(default_factory=list)

    def prices(self):
        return {
            (source, *key): value for _, source, figures in self.arrivals for key, value in figures.items()
        }

    def panel_of(self, source, city):
        files = [{name for name, _ in figures} for _, its, figures in self.arrivals if its == source]
        cities = {city}
        for file in files * len(files):
            if source != "file" or file & cities:
                cities |= file
        return cities

    def figures(self, source, cities, through):
        return {
            key: value
            for key, value in self.prices().items()
            if key[0] == source and key[1] in cities and key[2] <= through
        }

    def forecast(self):
        run = {}
        for source, city in {key[:2] for key in self.prices()}:
            cities = self.panel_of(source, city)
            own, seen = self.figures(source, {city}, MONTHS[-1]), self.figures(source, cities, MONTHS[-1])
            run[source, city] = max(own)[2], cities, seen
        self.runs.append(run)


def some_figures(chance):
    """Few distinct values, so that repeats, revisions and returns to an old value are all common."""
    cities, first = chance.sample(CITIES, chance.choice([1, 1, 2])), chance.randrange(3)
    months = MONTHS[first : chance.randint(first + 1, 4)]
    return {(city, month): chance.choice([9000.0] * 4 + [9100.0]) for city in cities for month in months}


def by_city(figures):
    return {city: {m: value for (c, m), value in figures.items() if c == city} for city, _ in figures}


def bring_a_file(home, model, chance, step):
    source, figures, revise = chance.choice(["file", "site"]), some_figures(chance), chance.random() < 0.7
    held = model.prices()
    if not revise and any(held.get((source, *key), value) != value for key, value in figures.items()):
        with pytest.raises(InputError, match="--revise"):
            home.import_(f"{step}.csv", by_city(figures), source=source, market="resale")
        return
    home.import_(f"{step}.csv", by_city(figures), revise, source=source, market="resale")
    # A file that only repeats what a site gave leaves no record, and has nothing of its own to lose.
    for number in home.column(f"SELECT id FROM imports WHERE file = '{step}.csv'"):
        model.arrivals.append((number, source, figures))


def withdraw(home, model, chance, step):
    if standing := [arrival for arrival in model.arrivals if arrival[0]]:
        model.arrivals.remove(arrival := chance.choice(standing))
        home.withdraw(arrival[0])


def collect(home, model, chance, step):
    figures = some_figures(chance)
    home.collect(by_city(figures))
    model.arrivals.append((None, "site", figures))


def forecast(home, model, chance, step):
    if model.prices():
        model.forecast()
        meanwhile = chance.choice([withdraw, collect, None, None, None])
        home.forecast(meanwhile=lambda: meanwhile and meanwhile(home, model, chance, step))


def check(home, model, history):
    stored = home.query("SELECT source, city, month, value FROM prices")
    assert {row[:3]: row[3] for row in stored} == model.prices()

    shown = "SELECT source, city, run_id, origin, origin_value, stale, caveat FROM latest_fits"
    for source, city, run_id, origin, origin_value, stale, caveat in home.query(shown):
        expected_origin, cities, seen = model.runs[run_id - 1][source, city]
        assert (origin, origin_value) == (expected_origin, seen[source, city, origin])
        if model.figures(source, cities, max(key[2] for key in seen)) != seen:
            assert (stale, "inputs changed" in caveat) == (1, True)
        elif not home.query("SELECT 1 FROM series WHERE withdrawn_with <> 0"):
            assert "inputs changed" not in caveat

    assert (
        home.query("SELECT * FROM model_scores WHERE series_id NOT IN (SELECT series_id FROM prices)") == []
    )
    kept = set(home.query("SELECT run_id, series_id, month, forecast FROM forecast_history"))
    assert history <= kept
    history |= kept
    record = home.query("SELECT series_id, horizon, forecasts, mape FROM track_record ORDER BY 1, 2")
    assert record == record_from_history(home)


def record_from_history(home):
    sound = """
        SELECT series_id, horizon, origin, 100 * ABS(forecast / actual - 1) FROM forecast_history
        WHERE actual IS NOT NULL AND inputs <> 'retracted' ORDER BY run_id"""
    errors = {}
    for series_id, horizon, origin, error in home.query(sound):
        errors.setdefault((series_id, horizon), {}).setdefault(origin, error)
    return [(*key, len(each), pytest.approx(fmean(each.values()))) for key, each in sorted(errors.items())]


@pytest.mark.parametrize("seed", range(2))
def test_nothing_is_lost_and_no_changed_forecast_is_unmarked(seed, long, monkeypatch, tmp_path):
    for turn in range(20 if long else 1):
        monkeypatch.setenv("FANGJIA_HOME", str(tmp_path / f"home{turn}"))
        play(seed + 2 * turn)


def play(seed):
    home, model, chance, history = Home(horizon=3), Model(), random.Random(seed), set()
    for step in range(STEPS):
        chance.choices([bring_a_file, withdraw, collect, forecast], [4, 2, 1, 2])[0](
            home, model, chance, step
        )
        check(home, model, history)
