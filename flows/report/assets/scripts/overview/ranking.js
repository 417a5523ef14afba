// The table that ranks regions by expected change.

const SORT_KEYS = {
  change: (series, horizon) => changeAt(series, horizon),
  chance: (series, horizon) => series.pFall[horizon - 1],
};

// The largest moves come first: rises, or falls if only those are listed.
function chosenOrder({ sort, order, direction }) {
  const by = sort === "chance" ? sort : "change";
  return { by, ascending: order ? order === "ascending" : by === "change" && direction === "fall" };
}

// A forecast that stops short of the horizon comes last.
function ranked(listed, { by, ascending }, horizon) {
  const key = (series) =>
    series.forecast.length < horizon
      ? Number.MAX_VALUE
      : (ascending ? 1 : -1) * SORT_KEYS[by](series, horizon);
  return [...listed].sort((one, other) => key(one) - key(other));
}

function rangeBar(series, horizon, reach) {
  if (series.forecast.length < horizon) return MISSING;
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

function showRanking(listed, order, horizon) {
  const edges = listed.flatMap((series) =>
    [series.lo80, series.hi80].map((path) => changeAt(series, horizon, path)),
  );
  const reach = quantile(edges.map(Math.abs), 0.99) || 1;
  const newest = largest(listed.map((series) => series.origin));
  const ranks = new Map(listed.map((series, index) => [series, index + 1]));

  function sortable(title, by, at, style, cell) {
    const sorted = order.by === by && at === horizon;
    const ariaSort = sorted ? (order.ascending ? "ascending" : "descending") : null;
    const reversed = sorted && (order.ascending ? "descending" : "ascending");
    const onclick = () => choose({ source: listed[0].source, horizon: at, sort: by, order: reversed });
    const button = element("button", title, { id: `sort-${by}-${at}`, type: "button", onclick });
    return { title: element(`th${style}`, button, { ariaSort }), style, cell };
  }

  const latest = (series) => [
    series.origin < newest && element("span.about", `(${monthName(series.origin)}) `),
    price(series, series.base),
  ];
  const horizonColumn = (at) => {
    const style = at === horizon ? ".chosen" : at === 1 ? "" : ".wide";
    return sortable(say("shortMonths", { count: at }), "change", at, style, (series) =>
      change(changeAt(series, at)),
    );
  };
  // Index levels say nothing side by side.
  const withLatest = listed.some((series) => series.unit !== "index" || series.origin < newest);
  const columns = [
    { title: "", style: ".rank", cell: (series) => whole(ranks.get(series)) },
    REGION_COLUMN,
    withLatest ? { title: say("latest"), style: ".wide", cell: latest } : PAST_YEAR_COLUMN,
    ...HORIZONS.map(horizonColumn),
    {
      title: say("range", { span: span(horizon) }),
      style: ".wide.centred",
      cell: (series) => rangeBar(series, horizon, reach),
    },
    sortable(say("pFall"), "chance", horizon, "", fallColumn(horizon).cell),
  ];
  const months = { origin: monthName(newest), month: monthName(newest + horizon) };
  fill("ranking", note(say("rankingSpan", months)), table(columns, listed));
}
