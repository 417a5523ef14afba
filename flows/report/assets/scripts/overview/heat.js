// The heat map of regions by month: a year published and a year forecast.

const monthlyChange = (series, month) => changeBetween(series, month - 1, month);

function showHeat(listed) {
  if (!listed.length) return fill("heat");
  const origins = listed.map((series) => series.origin);
  const months = monthsFrom(Math.ceil(quantile(origins, 0.75)) - YEAR + 1, YEAR + DEFAULT_HORIZON);
  const sizes = listed.flatMap((series) => months.map((month) => Math.abs(monthlyChange(series, month))));
  const deepest = Math.max(quantile(sizes, 0.98) || 0, 0.5);

  function cell(series, month) {
    const value = monthlyChange(series, month);
    const style = month === series.origin + 1 ? ".ahead.first" : month > series.origin ? ".ahead" : "";
    if (!Number.isFinite(value)) return element("td");
    const title = `${regionName(series)}, ${monthName(month)}: ${signed(value)}`;
    return shade(element(`td${style}`, fixed(value, 1), { title }), value / deepest);
  }

  const year = (month) =>
    (month === months[0] || monthOfYear(month) === 0) && element("b", String(yearOf(month)));
  const columns = months.map((month) => ({
    title: [year(month), MONTH_NAMES[monthOfYear(month)]],
    cell: (series) => cell(series, month),
  }));
  const key = [-1, -0.5, 0, 0.5, 1].map((step) =>
    shade(element("span", `${fixed(step * deepest, 1, "exceptZero")}%`), step),
  );
  fill("heat", element("p.key", key), table([REGION_COLUMN, ...columns], listed, ".heat"));
  // On a narrow screen, open where the forecasts begin.
  const frame = find("#heat .scroll");
  frame.scrollLeft = (frame.scrollWidth - frame.clientWidth) / 2;
}
