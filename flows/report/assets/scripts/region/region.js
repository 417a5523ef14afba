// One series' page. Its charts are drawn only when it is picked.

const SPANS_IN_YEARS = [2, 5, Infinity];

function siblingTabs(series) {
  const siblings = SERIES.filter((other) => other.city === series.city && other.district === series.district);
  const name = (other) =>
    [translate("market", other.market), translate("source", other.source)].filter(Boolean).join(" · ");
  return element(
    "nav.tabs",
    siblings.map((other) => tab(name(other), other === series, () => (location.hash = other.id))),
  );
}

function summaryOf(series) {
  const horizon = series.forecast.length;
  const [forecast, low, high] = [series.forecast, series.lo80, series.hi80].map((path) =>
    price(series, path.at(-1)),
  );
  const [origin, month] = [monthName(series.origin), monthName(series.origin + horizon)];
  const changes = HORIZONS.map((at) => {
    const edges = {
      low: signed(changeAt(series, at, series.lo80)),
      high: signed(changeAt(series, at, series.hi80)),
    };
    return figure(say("changeIn", { span: span(at) }), change(changeAt(series, at)), say("between", edges));
  });
  const base = priceWithUnit(series, series.base);
  return [
    element("p.standfirst", say("regionSummary", { base, origin, month, forecast, low, high })),
    series.stale && element("p.caveat", say("staleNote", { month: origin })),
    startsFromJump(series) && element("p.caveat", say("jumpNote", { month: origin })),
    lastMonth(series) > series.origin &&
      element("p.caveat", say("behindNote", { month: monthName(lastMonth(series)) })),
    element("dl.figures", [
      ...changes,
      figure(say("pFall"), share(series.pFall.at(-1)), say("lowerBy", { month, origin })),
    ]),
  ];
}

function showHeading(series) {
  const simulated = isSimulated(series) && tag(say("simulated"), "simulated");
  const title = element("h1", [regionName(series), " ", latinName(series), simulated, ...cautions(series)]);
  const summary = hasForecast(series)
    ? summaryOf(series)
    : [element("p.caveat", say("noForecast", { reason: series.reason || say("notRunYet") }))];
  find("#heading").replaceChildren(element("div", [title, siblingTabs(series), ...summary]));
}

function forecastTable(series) {
  const columns = [
    { title: say("month"), style: ".text", cell: (at) => monthName(series.origin + at + 1) },
    { title: say("forecast"), style: ".chosen", cell: (at) => price(series, series.forecast[at]) },
    { title: say("change"), cell: (at) => change(changeAt(series, at + 1)) },
    ...["80", "95"].map((level) => ({
      title: say(`band${level}`),
      cell: (at) => interval(series, level, at),
    })),
    { title: say("pFall"), cell: (at) => share(series.pFall[at]) },
  ];
  return element("details", [
    element("summary", say("figures")),
    table(columns, [...series.forecast.keys()]),
  ]);
}

function showFan(series) {
  const [chart, spans] = [element("div.chart.tall"), element("nav.tabs.spans")];
  const name = (years) => (years < Infinity ? say("years", { count: years }) : say("all"));

  function showYears(shown) {
    spans.replaceChildren(
      ...SPANS_IN_YEARS.map((years) => tab(name(years), years === shown, () => showYears(years))),
    );
    drawFan(chart, series, shown);
  }

  find("#fan").hidden = !series.prices.length;
  fill("fan", spans, chart, hasForecast(series) && forecastTable(series));
  if (series.prices.length) showYears(SPANS_IN_YEARS[1]);
}

function showModels(series) {
  const chart = element("div.chart");
  const unfitted = series.unfitted.map(({ model, reason }) => note(`${model}: ${reason}`));
  fill("models", chart, ...unfitted);
  drawModels(chart, series);
}

function showScores(series) {
  if (!series.scores.length) return fill("scores", element("p.empty", say("noBacktest")));
  const models = new Set(["recommended", ...series.scores.map((row) => row.model)]);
  const score = (model, horizon) => {
    const { error, ratio } = pooled(scoresOf(series, model), horizon);
    return [
      element(`span.ratio${ratio < 0.995 ? ".better" : ""}`, fixed(ratio, 2)),
      element("small", percent(error)),
    ];
  };
  const columns = [
    { title: say("model"), style: ".text.name", cell: (model) => translate("model", model) },
    ...SCORED_HORIZONS.map((at) => ({ title: span(at), cell: (model) => score(model, at) })),
  ];
  fill("scores", table(columns, [...models], ".scores"));
}

function showPast(series) {
  const [chart, record] = [element("div.chart"), errorTable(series.record, "noRecord")];
  if (!series.past.length) return fill("past", record);
  fill("past", element("div.pair", [chart, record]));
  drawPast(chart, series);
}

function showWarnings({ warnings, warningCount }) {
  if (!warningCount) return fill("warnings", note(say("noWarnings")));
  const columns = [
    { title: say("month"), style: ".text", cell: (warning) => warning.month },
    { title: say("problem"), style: ".text", cell: (warning) => translate("problem", warning.problem) },
    { title: say("detail"), style: ".text.prose", cell: (warning) => warning.detail },
  ];
  const count = warningCount - warnings.length;
  fill("warnings", table(columns, warnings), count > 0 && note(say("olderWarnings", { count })));
}

function showRegion(series) {
  find("#simulated").hidden = !isSimulated(series);
  for (const part of document.querySelectorAll(".forecast-only")) part.hidden = !hasForecast(series);
  showHeading(series);
  showFan(series);
  showWarnings(series);
  if (hasForecast(series)) [showModels, showScores, showPast, showSignals].forEach((show) => show(series));
}
