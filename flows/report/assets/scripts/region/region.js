// The page of one series or group.

const SPANS_IN_YEARS = ["2", "5", "all"];

function siblingTabs(series) {
  const siblings = [...GROUPS, ...SERIES].filter((other) => sameRegion(other, series)).sort(inCityOrder);
  const siblingTab = (other, at) =>
    tab(`sibling-${at}`, marketAndSource(other), other === series, {
      market: other.market,
      source: other.source,
    });
  return element("nav.tabs", siblings.map(siblingTab));
}

function summaryOf(series) {
  const horizon = usualHorizon(series);
  const [forecast, low, high] = [series.forecast, series.lo80, series.hi80].map((path) =>
    price(series, path[horizon - 1]),
  );
  const [origin, month] = [monthName(series.origin), monthName(series.origin + horizon)];
  const unit = unitName(series);
  const base = say(Number.isFinite(series.baseMonth) ? "indexLevel" : "priceWithUnit", {
    price: price(series, series.base),
    unit,
  });
  const members = { count: whole(series.members), places: placesOf(series) };
  const words = { base: base.trim(), origin, month, forecast, low, high, ...members };
  const figures = [
    horizonsUpTo(series.forecast.length, [1, 3, 12, 24]).map((at) => horizonFigure(series, at)),
    fallFigure(series),
    pastYearFigure(series),
    series.origin + horizon !== nextDecember(series) && yearEndFigure(series),
    peakFigure(series),
    risingFigure(series),
  ];
  return [
    element("p.standfirst", say(series.group ? "groupSummary" : "regionSummary", words)),
    caveatNotes(series),
    element("dl.figures", figures),
  ];
}

function showHeading(series) {
  const simulated = isSimulated(series) && tag(say("simulated"), "simulated");
  const name = series.district ? [link({ city: series.city }), " · ", series.district] : regionName(series);
  const title = element("h1", [name, " ", latinName(series), simulated, cautions(series)], { tabIndex: -1 });
  const summary = hasForecast(series)
    ? summaryOf(series)
    : element("p.caveat", say("noForecast", { reason: whyUnranked(series) }));
  fill("heading", title, siblingTabs(series), ...[summary].flat());
}

function forecastTable(series) {
  const columns = [
    { title: say("month"), style: ".text", cell: (at) => monthName(series.origin + at + 1) },
    { title: say("forecast"), style: ".chosen", cell: (at) => price(series, series.forecast[at]) },
    { title: say("change"), cell: (at) => change(changeAt(series, at + 1)) },
    { title: say("band80"), cell: (at) => interval(series, "80", at) },
    { title: say("band95"), style: ".wide", cell: (at) => interval(series, "95", at) },
    { title: say("pFall"), style: ".wide", cell: (at) => chance(series.pFall[at]) },
  ];
  return element("details", [
    element("summary", say("figures")),
    table(columns, [...series.forecast.keys()]),
  ]);
}

function showFan(series, chosenYears) {
  if (!series.prices.length) return fill("fan");
  const shown = SPANS_IN_YEARS.includes(chosenYears) ? chosenYears : "5";
  const spanTab = (years) =>
    tab(`years-${years}`, years === "all" ? say("all") : say("years", { count: years }), years === shown, {
      years,
    });
  fill(
    "fan",
    element("nav.tabs.spans", SPANS_IN_YEARS.map(spanTab)),
    chart(".tall", series, { traces: fanTraces(series, Number(shown) || Infinity) }),
    hasForecast(series) && forecastTable(series),
  );
}

function showRevision(series) {
  if (!series.revision) return fill("revised");
  const columns = [{ ...REGION_COLUMN, title: "" }, ...REVISION_COLUMNS];
  find("#revised h2").textContent = changesTitle([series]);
  fill("revised", backtestRemark([series]), table(columns, [series]));
}

function showWarnings({ group, warnings, warningCount }) {
  if (!warningCount) return fill("warnings", !group && note(say("noWarnings")));
  const columns = [
    { title: say("month"), style: ".text", cell: (warning) => warning.month },
    { title: say("problem"), style: ".text.name", cell: (warning) => translate("problem", warning.problem) },
    { title: say("detail"), style: ".text.prose", cell: (warning) => warning.detail },
  ];
  const count = warningCount - warnings.length;
  fill("warnings", table(columns, warnings), count > 0 && note(say("olderWarnings", { count })));
}

function showRegion(series, { years }) {
  showHeading(series);
  showFan(series, years);
  fill("groupRising", series.group && [note(risingSummary(series)), risingChart(series, YEARS_IN_LEAD)]);
  fill("groupAccuracy", series.group && accuracyOf([series]));
  for (const show of [showCity, showRevision, showModels, showPast, showSignals, showWarnings]) show(series);
  return { title: joined(regionName(series), marketAndSource(series)), simulated: isSimulated(series) };
}
