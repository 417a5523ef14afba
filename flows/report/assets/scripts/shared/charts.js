// The Plotly charts.

const INK = "#1b2430";
const ACCENT = "#0f5c6e";
const MODEL_COLOURS = ["#d98a1f", "#7a5ea8", "#4d9a5b", "#c5577f", "#5b9bd0", "#8c6239", "#9aa02c"];
const RECENT_MONTHS = 12;
const MILLISECONDS_A_MONTH = 30.44 * 24 * 3600 * 1000;

// Plotly reads a few tags and links in any text that it is given.
const asText = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
const asDates = (first, values) => monthsFrom(first, values.length).map((month) => `${isoMonth(month)}-01`);

function line(name, first, values, style) {
  return { name: asText(name), x: asDates(first, values), y: values, mode: "lines", line: style };
}

function publishedLine(series, from) {
  const first = Math.max(from, series.start);
  const values = series.prices.slice(first - series.start);
  // A month between two gaps has no line to stand on.
  const size = values.map((_, at) => (values[at - 1] || values[at + 1] ? 0 : 5));
  const published = line(say("actual"), first, values, { color: INK, width: 2 });
  return { ...published, mode: "lines+markers", marker: { size, opacity: 1, line: { width: 0 } } };
}

const pathLine = (series, name, path, style) => line(name, series.origin, [series.base, ...path], style);

function band(series, level, opacity) {
  const edge = (name) => ({
    ...pathLine(series, say(`band${level}`), series[name + level], { width: 0 }),
    legendgroup: level,
  });
  const ranges = ["", ...series[`lo${level}`].map((low, at) => interval(series, level, at))];
  return [
    { ...edge("lo"), showlegend: false, hoverinfo: "skip" },
    {
      ...edge("hi"),
      fill: "tonexty",
      fillcolor: `rgba(15, 92, 110, ${opacity})`,
      text: ranges,
      hovertemplate: "%{text}",
    },
  ];
}

const interval = (series, level, at) =>
  `${price(series, series[`lo${level}`][at])} – ${price(series, series[`hi${level}`][at])}`;

function monthAxis(traces, width) {
  const dates = traces.flatMap((trace) => trace.x).sort();
  const range = [dates[0], dates.at(-1)];
  const months = (Date.parse(range[1]) - Date.parse(range[0])) / MILLISECONDS_A_MONTH;
  const step = [3, 6, 12, 24, 60].find((step) => (width * step) / months > (step < 12 ? 90 : 50)) ?? 120;
  const ticks = {
    tick0: "2000-01-01",
    dtick: `M${step}`,
    tickformat: step < 12 ? "%Y-%m" : "%Y",
    tickangle: 0,
  };
  return {
    type: "date",
    range,
    showgrid: false,
    linecolor: INK,
    ticks: "outside",
    hoverformat: "%Y-%m",
    ...ticks,
  };
}

// Starting Plotly takes longer than all the rest of the page, so it waits for the first chart.
function plotly() {
  if (!window.Plotly) document.head.append(element("script", find("#plotly").textContent));
  return window.Plotly;
}

function draw(chart, series, traces, hovermode = "x unified") {
  const typical = series.base ?? series.prices.at(-1);
  const corner = { xref: "paper", yref: "paper", showarrow: false };
  const unit = {
    ...corner,
    text: asText(translate("unit", series.unit)),
    x: 1,
    y: 1,
    yanchor: "bottom",
    xanchor: "right",
    xshift: 30,
    yshift: 6,
  };
  const watermark = { ...corner, text: say("simulated"), x: 0.5, y: 0.5, opacity: 0.13, font: { size: 44 } };
  const layout = {
    font: { family: getComputedStyle(chart).fontFamily, size: 12, color: "#59636f" },
    margin: { l: 2, r: 8, t: 28, b: 24 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    xaxis: monthAxis(traces, chart.clientWidth),
    yaxis: {
      side: "right",
      gridcolor: "#e6e4de",
      zeroline: false,
      automargin: true,
      ticklabelstandoff: 6,
      tickformat: ",~r",
      hoverformat: `,.${priceDecimals(typical)}f`,
    },
    legend: { orientation: "h", x: 0, y: -0.11, yanchor: "top", traceorder: "normal" },
    showlegend: true,
    annotations: isSimulated(series) ? [unit, watermark] : [unit],
    hoverlabel: { bgcolor: "white", namelength: -1 },
    hovermode,
    // Dragging would stop a finger from scrolling the page.
    dragmode: false,
  };
  plotly().react(chart, traces, layout, { displayModeBar: false, responsive: true });
}

function drawFan(chart, series, years) {
  const published = publishedLine(series, lastMonth(series) - 12 * years);
  if (!hasForecast(series)) return draw(chart, series, [published]);
  const forecast = pathLine(series, say("forecast"), series.forecast, {
    color: ACCENT,
    width: 2.5,
    dash: "dot",
  });
  const lines = [published, forecast].map((trace) => ({ ...trace, legendrank: 1 }));
  draw(chart, series, [...band(series, "95", 0.12), ...band(series, "80", 0.22), ...lines]);
}

function drawModels(chart, series) {
  const others = series.models.map(([model, path], index) => {
    const style =
      model === "naive"
        ? { color: "#8a929c", dash: "dash" }
        : { color: MODEL_COLOURS[index % MODEL_COLOURS.length] };
    return pathLine(series, translate("model", model), path, { width: 1.5, ...style });
  });
  const recommended = pathLine(series, translate("model", "recommended"), series.forecast, {
    color: ACCENT,
    width: 3.5,
  });
  draw(chart, series, [publishedLine(series, series.origin - RECENT_MONTHS), ...others, recommended]);
}

function drawPast(chart, series) {
  const paths = series.past.map(({ origin, forecast }, index) => ({
    ...line(say("pastForecast"), origin, [priceAt(series, origin), ...forecast], {
      color: ACCENT,
      width: 1.5,
      dash: "dot",
    }),
    legendgroup: "past",
    showlegend: index === 0,
    hovertemplate: `%{x}: %{y}<extra>${say("madeFrom", { month: monthName(origin) })}</extra>`,
  }));
  draw(chart, series, [publishedLine(series, series.past[0].origin - 12), ...paths], "closest");
}
