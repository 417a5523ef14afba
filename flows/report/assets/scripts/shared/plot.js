// Drawing with Plotly, at the size that a chart has on the screen or on paper.

const INK = "#1b2430";
const MILLISECONDS_A_MONTH = 30.44 * 24 * 3600 * 1000;

// Plotly reads a few tags and links in any text that it is given.
const asText = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

// Starting Plotly takes longer than all the rest of the page, so it waits for the first chart.
function plotly() {
  if (!window.Plotly) document.head.append(element("script", find("#plotly").textContent));
  return window.Plotly;
}

const drawCharts = () => document.querySelectorAll(".chart").forEach(draw);
const resized = new ResizeObserver(() => setTimeout(drawCharts));

// A chart is drawn once it is on the page. `plot` holds traces, and may hold a unit and changes to the layout.
function chart(style, series, plot) {
  const made = element(`div.chart${style}`, [], { plot: { unit: unitName(series), series, ...plot } });
  resized.observe(made);
  return made;
}

function sizeOf(chart) {
  if (!onPaper) return { width: chart.clientWidth, height: chart.clientHeight };
  const [width, height] = getComputedStyle(chart)
    .getPropertyValue("--paper-size")
    .trim()
    .split(" ")
    .map(Number);
  return { width, height };
}

function monthAxis(traces, width) {
  const dates = traces.flatMap((trace) => trace.x).sort();
  const range = [dates[0], dates.at(-1)];
  const months = (Date.parse(range[1]) - Date.parse(range[0])) / MILLISECONDS_A_MONTH;
  const steps = months > 4 * YEAR ? [12, 24, 60] : [3, 6, 12, 24];
  const step = steps.find((step) => (width * step) / months > (step < 12 ? 90 : 46)) ?? 120;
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

function draw(chart) {
  const size = sizeOf(chart);
  if (!chart.offsetParent || (chart.layout?.width === size.width && chart.layout.height === size.height))
    return;
  const { series, traces, unit, yaxis, legend = true, hovermode = "x unified" } = chart.plot;
  const onPlot = { xref: "paper", yref: "paper", showarrow: false };
  const corner = { x: 1, y: 1, xanchor: "right", yanchor: "bottom", xshift: 30, yshift: 6 };
  const watermark = {
    text: say("simulated"),
    x: 0.5,
    y: 0.5,
    opacity: 0.13,
    font: { size: 20 + size.width / 45 },
  };
  const layout = {
    ...size,
    font: { family: getComputedStyle(chart).fontFamily, size: onPaper ? 10 : 12, color: "#59636f" },
    margin: { l: 12, r: 34, t: 26, b: 26 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    xaxis: monthAxis(traces, size.width),
    yaxis: {
      side: "right",
      gridcolor: "#e6e4de",
      zeroline: false,
      automargin: true,
      ticklabelstandoff: 6,
      tickformat: ",~r",
      hoverformat: `,.${priceDecimals(series)}f`,
      ...yaxis,
    },
    showlegend: legend,
    legend: { orientation: "h", x: 0, y: -34 / (size.height - 80), yanchor: "top", traceorder: "normal" },
    annotations: present([
      { ...onPlot, ...corner, text: asText(unit) },
      isSimulated(series) && { ...onPlot, ...watermark },
    ]),
    hoverlabel: { bgcolor: "white", namelength: -1 },
    hovermode,
    // Dragging would stop a finger from scrolling the page.
    dragmode: false,
  };
  plotly().react(chart, traces, layout, { displayModeBar: false });
}
