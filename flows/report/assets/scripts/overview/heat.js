// The heat map of regions by month: a year published and a year forecast.

function monthlyChange(series, month) {
  const level = (at) =>
    at > series.origin ? forecastAt(series, at) : at === series.origin ? series.base : priceAt(series, at);
  return growth(level(month - 1), level(month));
}

function showHeat(listed) {
  find("#heat").hidden = !listed.length;
  if (!listed.length) return;
  const usualOrigin = Math.ceil(
    quantile(
      listed.map((series) => series.origin),
      0.75,
    ),
  );
  const months = monthsFrom(usualOrigin - 11, 24);
  const sizes = listed.flatMap((series) => months.map((month) => Math.abs(monthlyChange(series, month))));
  const deepest = Math.max(quantile(sizes, 0.98) || 0, 0.5);

  function cell(series, month) {
    const value = monthlyChange(series, month);
    const style = month === series.origin + 1 ? ".ahead.first" : month > series.origin ? ".ahead" : "";
    if (!Number.isFinite(value)) return element("td");
    const title = `${regionName(series)}, ${monthName(month)}: ${signed(value)}`;
    return shade(element(`td${style}`, fixed(value, 1), { title }), value / deepest);
  }

  const year = (month) => (month === months[0] || month % 12 === 0) && element("b", String(yearOf(month)));
  const columns = months.map((month) => ({
    title: [year(month), MONTH_NAMES[month % 12]],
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
