// Looking back: what changed since the last run, and how earlier forecasts fared.

const MOST_REVISIONS = 10;

// Two forecasts are compared for the last month that both cover.
function revisionOf(series) {
  const { previous } = series;
  const month = Math.min(previous.origin, series.origin) + series.forecast.length;
  const [before, now] = [forecastAt(previous, month), forecastAt(series, month)];
  return { series, month, before, now, size: growth(before, now) };
}

function showChanges(listed) {
  const compared = listed.filter((series) => series.previous);
  if (!compared.length) return fill("changes", note(say("noEarlierRun")));
  const revisions = compared.map(revisionOf).filter(({ size }) => Number.isFinite(size));
  const sizes = revisions.map(({ size }) => size);
  const summary = say("changeSummary", {
    moved: whole(compared.filter((series) => series.origin > series.previous.origin).length),
    up: whole(countMoving(sizes, 1)),
    down: whole(countMoving(sizes, -1)),
    same: whole(countMoving(sizes, 0)),
    fresh: whole(listed.length - compared.length),
  });
  const largest = revisions
    .filter(({ size }) => direction(size))
    .sort((one, other) => Math.abs(other.size) - Math.abs(one.size))
    .slice(0, MOST_REVISIONS);
  const columns = [
    { ...REGION_COLUMN, cell: ({ series }) => REGION_COLUMN.cell(series) },
    { title: say("forMonth"), cell: ({ month }) => monthName(month) },
    { title: say("before"), cell: ({ series, before }) => price(series, before) },
    { title: say("now"), cell: ({ series, now }) => price(series, now) },
    { title: say("revision"), cell: ({ size }) => change(size) },
  ];
  fill("changes", note(summary), largest.length > 0 && table(columns, largest));
}

function errorTable(scores, whenEmpty) {
  const rows = SCORED_HORIZONS.map((horizon) => pooled(scores, horizon)).filter((row) => row.count);
  const columns = [
    { title: say("horizon"), style: ".text", cell: (row) => span(row.horizon) },
    { title: say("forecasts"), cell: (row) => whole(row.count) },
    { title: say("error"), cell: (row) => percent(row.error) },
    { title: say("naiveError"), cell: (row) => percent(row.naive) },
    { title: say("ratio"), style: ".chosen", cell: (row) => fixed(row.ratio, 2) },
    { title: say("inside80"), cell: (row) => share(row.coverage) },
  ];
  return rows.length ? table(columns, rows, ".errors") : element("p.empty", say(whenEmpty));
}

function showAccuracy(listed) {
  const half = (name, scores, whenEmpty) =>
    element(`div.${name}`, [
      element("h3", say(name)),
      note(say(`${name}Note`)),
      errorTable(scores, whenEmpty),
    ]);
  const backtest = half(
    "backtest",
    listed.flatMap((series) => scoresOf(series)),
    "noBacktest",
  );
  const record = half(
    "record",
    listed.flatMap((series) => series.record),
    "noRecord",
  );
  fill("accuracy", element("div.pair", [backtest, record]));
}
