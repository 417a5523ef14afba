// The lines and bands of each kind of chart.

const ACCENT = "#0f5c6e";
const LINE_COLOURS = ["#d98a1f", "#7a5ea8", "#4d9a5b", "#c5577f", "#5b9bd0", "#8c6239", "#9aa02c"];
const FORECAST_LINE = { color: ACCENT, width: 2.5, dash: "dot" };
const BAND_OPACITY = { 80: 0.22, 95: 0.12 };

const lineColour = (index) => LINE_COLOURS[index % LINE_COLOURS.length];

function line(name, first, values, style) {
  const x = monthsFrom(first, values.length).map((month) => `${isoMonth(month)}-01`);
  return { name: asText(name), x, y: values, mode: "lines", line: style, legendrank: 1 };
}

function publishedLine(series, from) {
  const first = Math.max(from, series.start);
  const values = series.prices.slice(first - series.start);
  // A month between two gaps has no line to stand on.
  const size = values.map((_, at) => ((values[at - 1] ?? values[at + 1] ?? null) === null ? 5 : 0));
  const published = line(say("actual"), first, values, { color: INK, width: 2 });
  return { ...published, mode: "lines+markers", marker: { size, opacity: 1, line: { width: 0 } } };
}

const pathLine = (series, name, path, style) => line(name, series.origin, [series.base, ...path], style);

const interval = (series, level, at) =>
  `${price(series, series[`lo${level}`][at])} – ${price(series, series[`hi${level}`][at])}`;

function band(series, level) {
  const edge = (name) => ({
    ...pathLine(series, say(`band${level}`), series[name + level], { width: 0 }),
    legendgroup: level,
    legendrank: Number(level),
  });
  const text = ["", ...series.forecast.map((_, at) => interval(series, level, at))];
  const fillcolor = `rgba(15, 92, 110, ${BAND_OPACITY[level]})`;
  return [
    { ...edge("lo"), showlegend: false, hoverinfo: "skip" },
    { ...edge("hi"), fill: "tonexty", fillcolor, text, hovertemplate: "%{text}" },
  ];
}

function fanTraces(series, years, levels = ["95", "80"]) {
  const published = publishedLine(series, lastMonth(series) - YEAR * years);
  if (!hasForecast(series)) return [published];
  const forecast = pathLine(series, say("forecast"), series.forecast, FORECAST_LINE);
  return [...levels.flatMap((level) => band(series, level)), published, forecast];
}

// The count of a group's members that rose each month, and the expected count from the origin on.
function risingChart(group, years) {
  const { published, expected, lo80, hi80 } = group.rising;
  const base = published[group.origin - group.start];
  const counts = { ...group, prices: published, base, forecast: expected, lo80, hi80, decimals: 0 };
  const unit = say("risingOf", { count: whole(group.members), places: placesOf(group) });
  const yaxis = {
    range: [0, 1.02 * group.members],
    tickformat: ",d",
    nticks: Math.min(group.members + 1, 8),
  };
  return chart("", counts, { traces: fanTraces(counts, years, ["80"]), unit, yaxis });
}

function modelsChart(series) {
  const others = series.models.map(([model, path], index) => {
    const style = model === "naive" ? { color: "#8a929c", dash: "dash" } : { color: lineColour(index) };
    return pathLine(series, modelName(model), path, { width: 1.5, ...style });
  });
  const recommended = pathLine(series, modelName("recommended"), series.forecast, {
    color: ACCENT,
    width: 3.5,
  });
  return chart(".crowded", series, {
    traces: [publishedLine(series, series.origin - YEAR), ...others, recommended],
  });
}

function pastChart(series) {
  const paths = series.past.map(({ origin, forecast }, index) => ({
    ...line(say("pastForecast"), origin, [priceAt(series, origin), ...forecast], {
      ...FORECAST_LINE,
      width: 1.5,
    }),
    legendgroup: "past",
    showlegend: index === 0,
    hovertemplate: `%{x}: %{y}<extra>${say("madeFrom", { month: monthName(origin) })}</extra>`,
  }));
  const traces = [publishedLine(series, series.past[0].origin - YEAR), ...paths];
  return chart("", series, { traces, hovermode: "closest" });
}

// Series in different units, each as a percentage of its own price in one month.
function rebasedChart(listed, baseMonth, years) {
  const traces = listed.flatMap((series, index) => {
    const [name, style] = [marketAndSource(series), { color: lineColour(index), width: 2 }];
    const published = { ...publishedLine(series, baseMonth - YEAR * years), name: asText(name), line: style };
    const forecast = {
      ...pathLine(series, name, series.forecast, { ...style, dash: "dot" }),
      showlegend: false,
    };
    const rebased = (value) => (value === null ? null : (100 * value) / levelAt(series, baseMonth));
    return [published, forecast].map((trace) => ({ ...trace, y: trace.y.map(rebased), legendgroup: name }));
  });
  return chart(".tall", { ...listed[0], baseMonth, base: 100 }, { traces });
}
