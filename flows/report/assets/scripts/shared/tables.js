// Tables, and the columns that several share.

const ROWS_AT_EACH_END = 10;
const MORE_ROWS = 200;

// A column is { title, cell(row), style }. A long table shows its two ends, and fills in when asked.
function table(columns, rows, style = "") {
  const cell = (kind, column, content) =>
    content instanceof HTMLTableCellElement ? content : element(kind + (column.style ?? ""), content);
  const line = (row) =>
    element(
      "tr",
      columns.map((column) => cell("td", column, column.cell(row))),
    );
  const head = element(
    "thead",
    element(
      "tr",
      columns.map((column) => cell("th", column, column.title)),
    ),
  );

  function folded(middle) {
    function unfold() {
      const [focused, lines] = [fold.contains(document.activeElement), middle.slice(0, MORE_ROWS).map(line)];
      fold.replaceWith(...lines, ...folded(middle.slice(MORE_ROWS)));
      if (focused) lines[0].querySelector("a")?.focus();
    }

    const button = element("button", say("more", { count: whole(middle.length) }), { type: "button" });
    const fold = element("tr.more", element("td", button, { colSpan: columns.length }), { onclick: unfold });
    return middle.length ? [fold] : [];
  }

  const end = ROWS_AT_EACH_END;
  const lines =
    rows.length > 4 * end
      ? [...rows.slice(0, end).map(line), ...folded(rows.slice(end, -end)), ...rows.slice(-end).map(line)]
      : rows.map(line);
  return element("div.scroll", element(`table${style}`, [head, element("tbody", lines)]));
}

const REGION_COLUMN = {
  title: say("region"),
  style: ".text.name",
  cell: (series) => [
    link(series),
    " ",
    element("span.about", [
      latinName(series),
      series.market && element("span.market", translate("market", series.market)),
      cautions(series),
    ]),
  ],
};

// A column of figures that only a series with a forecast has.
const forecastColumn = (title, style, cell) => ({
  title,
  style,
  cell: (series) => (hasForecast(series) ? cell(series) : MISSING),
});

const PAST_YEAR_COLUMN = forecastColumn(say("pastYear"), ".wide", (series) =>
  change(pastChange(series, YEAR)),
);

const rangeColumn = (horizon) =>
  forecastColumn(say("band80"), ".wide.muted", (series) =>
    say("fromTo", changeRange(series, series.origin, series.origin + horizon, 1)),
  );

const changeColumn = (horizon) =>
  forecastColumn(say("changeIn", { span: span(horizon) }), ".chosen", (series) =>
    change(changeAt(series, horizon)),
  );

const fallColumn = (horizon) =>
  forecastColumn(say("pFall"), "", (series) => chance(series.pFall[horizon - 1]));
