// How earlier forecasts fared, in the backtest and as stored.

function errorTable(scores, whenEmpty) {
  const rows = horizonsIn(scores)
    .map((horizon) => pooled(scores, horizon))
    .filter((row) => row.count);
  const columns = [
    { title: say("horizon"), style: ".text", cell: (row) => span(row.horizon) },
    { title: say("forecasts"), style: ".wide", cell: (row) => whole(row.count) },
    { title: say("error"), cell: (row) => percent(row.error) },
    { title: say("naiveError"), cell: (row) => percent(row.naive) },
    { title: say("ratio"), style: ".chosen", cell: (row) => fixed(row.ratio, 2) },
    { title: say("inside80"), cell: (row) => share(row.coverage) },
  ];
  return rows.length ? table(columns, rows, ".errors") : element("p.empty", say(whenEmpty));
}

const whyNoScores = (listed) =>
  listed.every((series) => series.caveats.includes("short history")) ? "noBacktest" : "noScores";

function accuracyOf(listed) {
  const half = (name, scores, whenEmpty) =>
    element(`div.${name}`, [
      element("h3", say(name)),
      note(say(`${name}Note`)),
      errorTable(scores, whenEmpty),
    ]);
  return element("div.pair", [
    half(
      "backtest",
      listed.flatMap((series) => scoresOf(series)),
      whyNoScores(listed),
    ),
    half(
      "record",
      listed.flatMap((series) => series.record),
      "noRecord",
    ),
  ]);
}
