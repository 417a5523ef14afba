// The series that series.py describes, and the arithmetic on them.

const SCORE_COLUMNS = ["model", "horizon", "count", "error", "naive", "coverage"];
const COLUMNS = {
  unfitted: ["model", "reason"],
  scores: SCORE_COLUMNS,
  record: SCORE_COLUMNS,
  signals: ["kept", "name", "region", "kind", "lag", "withPrice", "withChange", "reason"],
  evidence: ["origins", "withSignals", "without", "weight"],
  warnings: ["month", "problem", "detail"],
};

function withNamedColumns(series) {
  for (const [part, names] of Object.entries(COLUMNS)) {
    series[part] = series[part].map((row) => Object.fromEntries(names.map((name, at) => [name, row[at]])));
  }
  return series;
}

const SERIES = embedded("series").map(withNamedColumns);
const HORIZONS = [1, 3, 12];
const SCORED_HORIZONS = [1, 3, 6, 12];

const hasForecast = (series) => "forecast" in series;
const isCurrent = (series) => hasForecast(series) && !series.stale;
const isSimulated = (series) => series.source === "simulated";
const startsFromJump = (series) =>
  series.warnings.some(({ problem, month }) => problem === "jump" && month === isoMonth(series.origin));
const regionName = (series) => [series.city, series.district].filter(Boolean).join(" · ");
const lastMonth = (series) => series.start + series.prices.length - 1;
const priceAt = (series, month) => series.prices[month - series.start] ?? NaN;
const forecastAt = (path, month) => path.forecast[month - path.origin - 1] ?? NaN;
const growth = (from, to) => 100 * (to / from - 1);
const changeAt = (series, horizon, path = series.forecast) => growth(series.base, path[horizon - 1]);
// A change that prints as 0.00% is none.
const direction = (change) => (Math.abs(change) >= 0.005 ? Math.sign(change) : 0);
const countMoving = (changes, sign) => changes.filter((change) => direction(change) === sign).length;
const monthsFrom = (first, count) => Array.from({ length: count }, (_, index) => first + index);

function quantile(values, fraction) {
  const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
  const place = fraction * (sorted.length - 1);
  return (sorted[Math.floor(place)] + sorted[Math.ceil(place)]) / 2;
}

// Pools scores or track records of one horizon, each by its number of forecasts.
function pooled(rows, horizon) {
  const scored = rows.filter((row) => row.horizon === horizon && row.error !== null);
  const count = scored.reduce((sum, row) => sum + row.count, 0);
  const mean = (name) => scored.reduce((sum, row) => sum + row[name] * row.count, 0) / count;
  const [error, naive] = [mean("error"), mean("naive")];
  return { horizon, count, error, naive, ratio: error / naive, coverage: mean("coverage") };
}

const scoresOf = (series, model = "recommended") => series.scores.filter((row) => row.model === model);
