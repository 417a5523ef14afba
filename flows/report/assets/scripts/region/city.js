// A city's sources, markets and districts together.

const YEARS_COMPARED = 5;

const sameRegion = (one, other) => ["group", "city", "district"].every((name) => one[name] === other[name]);

// The official index first, and a city before its districts.
const inCityOrder = (one, other) =>
  one.district?.localeCompare(other.district, "zh") ||
  SOURCES.indexOf(one.source) - SOURCES.indexOf(other.source) ||
  one.market.localeCompare(other.market);

function sourcesChart(listed) {
  const current = comparable(listed);
  const baseMonth = Math.min(...current.map((series) => series.origin));
  const drawn = current.filter((series) => levelAt(series, baseMonth));
  return drawn.length > 1 && rebasedChart(drawn, baseMonth, YEARS_COMPARED);
}

function cityTable(listed, shown) {
  const name = (series) => [
    link(series, series.district || series.city),
    " ",
    element("span.about", [
      latinName(series),
      element("span.market", marketAndSource(series)),
      cautions(series),
    ]),
    series === shown && tag(say("shown"), "shown"),
  ];
  const latest = (series) => [price(series, series.base), " ", element("span.about", unitName(series))];
  const columns = [
    { ...REGION_COLUMN, cell: name },
    forecastColumn(say("pricesTo"), ".wide", (series) => monthName(series.origin)),
    forecastColumn(say("latest"), ".wide", latest),
    PAST_YEAR_COLUMN,
    changeColumn(DEFAULT_HORIZON),
    rangeColumn(DEFAULT_HORIZON),
    fallColumn(DEFAULT_HORIZON),
  ];
  return table(columns, listed);
}

function showCity(shown) {
  const listed = SERIES.filter((series) => series.city === shown.city).sort(inCityOrder);
  if (listed.length < 2) return fill("city");
  find("#city h2").textContent = say("cityTitle", { city: shown.city });
  fill("city", sourcesChart(listed.filter((series) => sameRegion(series, shown))), cityTable(listed, shown));
}
