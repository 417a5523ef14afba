// The table that ranks regions by expected change.

const SORT_KEYS = {
  change: (series, horizon) => changeAt(series, horizon),
  pFall: (series, horizon) => series.pFall[horizon - 1],
};

function ranked(listed, { by, sign }, horizon) {
  const key = (series) => sign * SORT_KEYS[by](series, horizon);
  return [...listed].sort((one, other) => key(one) - key(other));
}

function rangeBar(series, horizon, reach) {
  const [low, middle, high] = [series.lo80, series.forecast, series.hi80].map((path) =>
    changeAt(series, horizon, path),
  );
  const place = (value) => 50 + 50 * Math.max(-1, Math.min(value / reach, 1));
  const [bar, dot] = [element("i"), element("b")];
  bar.style.cssText = `left: ${place(low)}%; right: ${100 - place(high)}%`;
  dot.style.left = `${place(middle)}%`;
  const title = say("between", { low: signed(low), high: signed(high) });
  return element(`div.range.${middle < 0 ? "fall" : "rise"}`, [bar, dot], {
    title,
    role: "img",
    ariaLabel: title,
  });
}

function showRanking(listed, order, horizon, sortBy) {
  if (!listed.length) return fill("ranking", note(say("noMatch")));
  const edges = listed.flatMap((series) =>
    [series.lo80, series.hi80].map((path) => changeAt(series, horizon, path)),
  );
  const reach = quantile(edges.map(Math.abs), 0.99) || 1;
  const newest = listed.reduce((month, series) => Math.max(month, series.origin), 0);
  const ranks = new Map(listed.map((series, index) => [series, index + 1]));

  function heading(title, by, at) {
    const button = element("button", title, { type: "button", onclick: () => sortBy(by, at) });
    const sorted = order.by === by && at === horizon;
    return element("th", button, { ariaSort: sorted ? (order.sign > 0 ? "ascending" : "descending") : null });
  }

  const latest = (series) => [
    series.origin < newest && element("span.about", `(${monthName(series.origin)}) `),
    price(series, series.base),
  ];
  const columns = [
    { title: "", style: ".rank", cell: (series) => whole(ranks.get(series)) },
    REGION_COLUMN,
    { title: say("latest"), style: ".wide", cell: latest },
    ...HORIZONS.map((at) => ({
      title: heading(say("shortMonths", { count: at }), "change", at),
      style: at === horizon ? ".chosen" : "",
      cell: (series) => change(changeAt(series, at)),
    })),
    {
      title: say("range", { span: span(horizon) }),
      style: ".wide.centred",
      cell: (series) => rangeBar(series, horizon, reach),
    },
    { title: heading(say("pFall"), "pFall", horizon), cell: (series) => share(series.pFall[horizon - 1]) },
  ];
  fill("ranking", table(columns, listed));
}
