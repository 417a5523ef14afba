// A series' models: their paths, their errors, and what each one is.

function scoreTable(series) {
  if (!series.scores.length) return element("p.empty", say(whyNoScores([series])));
  const models = distinct(["recommended", ...series.scores.map((row) => row.model)]);
  const score = (model, horizon) => {
    const { error, ratio } = pooled(scoresOf(series, model), horizon);
    return [
      element(`span.ratio${ratio < 0.995 ? ".better" : ""}`, fixed(ratio, 2)),
      element("small", percent(error)),
    ];
  };
  const columns = [
    { title: say("model"), style: ".text.name", cell: modelName },
    ...horizonsIn(series.scores).map((at) => ({
      title: say("shortMonths", { count: at }),
      style: at === 3 || at === 24 ? ".wide" : "",
      cell: (model) => score(model, at),
    })),
  ];
  return table(columns, models, ".scores");
}

function glossary(series) {
  const entry = (model, reason) =>
    element("div", [
      element("dt", [modelName(model), " ", modelName(model) !== model && element("code", model)]),
      element("dd", [
        LABELS[`about:${model.split(":")[0]}`],
        reason && element("b", say("noForecast", { reason })),
      ]),
    ]);
  return element("dl.glossary", [
    ["recommended", ...series.models.map(([model]) => model)].map((model) => entry(model)),
    series.unfitted.map(({ model, reason }) => entry(model, reason)),
  ]);
}

function showModels(series) {
  if (!series.models) return fill("models");
  const half = (name, content) =>
    element(`div.${name}`, [element("h3", say(name)), note(say(`${name}Note`)), content]);
  const halves = [half("paths", modelsChart(series)), half("backtestRatios", scoreTable(series))];
  fill("models", element("div.pair", halves), glossary(series));
}

function showPast(series) {
  if (!series.past) return fill("past");
  const record = errorTable(series.record, "noRecord");
  fill("past", series.past.length ? element("div.pair", [pastChart(series), record]) : record);
}
