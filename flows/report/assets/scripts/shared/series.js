// The series and groups that series.py describes, and the arithmetic on them. A group is drawn like a series.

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
    const rows = series[part] ?? [];
    series[part] = rows.map((row) => Object.fromEntries(names.map((name, at) => [name, row[at]])));
  }
  return series;
}

const SERIES = embedded("series").map(withNamedColumns);
const GROUPS = embedded("groups").map(withNamedColumns);
const YEAR = 12;

const distinct = (values) => [...new Set(values)];
const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), -Infinity);
const monthsFrom = (first, count) => Array.from({ length: count }, (_, index) => first + index);
const ofSource = (source, among = SERIES) => among.filter((series) => series.source === source);

const hasForecast = (series) => "forecast" in series;
const isSimulated = (series) => series.source === "simulated";
const lastMonth = (series) => series.start + series.prices.length - 1;
const priceAt = (series, month) => series.prices[month - series.start] ?? NaN;
const growth = (from, to) => 100 * (to / from - 1);
const changeAt = (series, horizon, path = series.forecast) => growth(series.base, path[horizon - 1]);
// A change that prints as 0.00% is none.
const direction = (change) => (Math.abs(change) >= 0.005 ? Math.sign(change) : 0);
// Headlines look a year ahead, if the forecast goes that far.
const usualHorizon = (series) => Math.min(series.forecast.length, YEAR);

// What was published before the origin, and a path of the forecast after it.
function levelAt(series, month, path = series.forecast) {
  if (month > series.origin) return path[month - series.origin - 1] ?? NaN;
  return month === series.origin ? series.base : priceAt(series, month);
}

const changeBetween = (series, from, to, path) => growth(levelAt(series, from), levelAt(series, to, path));
const pastChange = (series, months) => changeBetween(series, series.origin - months, series.origin);
const nextDecember = ({ origin }) => origin + YEAR - monthOfYear(origin + 1);

// Some of the horizons that a forecast reaches, always with its last.
const horizonsUpTo = (longest, usual) => [...usual.filter((horizon) => horizon < longest), longest];

function quantile(values, fraction) {
  const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
  const place = fraction * (sorted.length - 1);
  return (sorted[Math.floor(place)] + sorted[Math.ceil(place)]) / 2;
}

// Pools scores or track records of one horizon, each by its number of forecasts.
function pooled(rows, horizon) {
  const scored = rows.filter((row) => row.horizon === horizon && row.error !== null);
  const count = sum(scored.map((row) => row.count));
  const mean = (name) => sum(scored.map((row) => row[name] * row.count)) / count;
  const [error, naive] = [mean("error"), mean("naive")];
  return { horizon, count, error, naive, ratio: error / naive, coverage: mean("coverage") };
}

const scoresOf = (series, model = "recommended") => series.scores.filter((row) => row.model === model);
const horizonsIn = (scores) => distinct(scores.map((row) => row.horizon)).sort((one, other) => one - other);

// These caveats make a forecast unfit to rank or to lead a page.
const UNSOUND = ["short history", "jump"];

// The series whose forecasts can be set side by side. Where all are stale, those are the ones that end last.
function comparable(among) {
  const sound = among.filter(
    (series) => hasForecast(series) && !series.caveats.some((caveat) => UNSOUND.includes(caveat)),
  );
  if (sound.some((series) => !series.stale)) return sound.filter((series) => !series.stale);
  const newest = largest(sound.map((series) => series.origin));
  return sound.filter((series) => series.origin === newest);
}
