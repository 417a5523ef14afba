// The overview shows one source at a time, since an index and listing prices do not compare.

const filters = find("#filters").elements;
const ofSource = (source) => SERIES.filter((series) => series.source === source);
// The official index leads; the others follow by size.
const standing = (source) =>
  ofSource(source).filter(isCurrent).length * (source === "nbs" ? SERIES.length : 1);
const SOURCES = [...new Set(SERIES.map((series) => series.source))].sort(
  (one, other) => standing(other) - standing(one),
);
const chosen = { source: SOURCES[0], order: { by: "change", sign: -1 } };

const searchKey = (text) => text.toLowerCase().replace(/[\s'’·/-]|(?<=..)[市区县]/g, "");

function matching(source) {
  const [search, level, market] = [
    searchKey(filters.search.value),
    filters.level.value,
    filters.market.value,
  ];
  const sign = Number(filters.direction.value);
  return ofSource(source).filter(
    (series) =>
      (!search ||
        [regionName(series), series.latin.join("")].some((name) => searchKey(name).includes(search))) &&
      (!market || series.market === market) &&
      (!level || Boolean(series.district) === (level === "district")) &&
      (!sign || (isCurrent(series) && direction(changeAt(series, Number(filters.horizon.value))) === sign)),
  );
}

function headline(current, horizon) {
  const changes = current.map((series) => changeAt(series, horizon));
  const [up, down] = [countMoving(changes, 1), countMoving(changes, -1)];
  const figures = { up: whole(up), down: whole(down), total: whole(current.length), span: span(horizon) };
  if (up + down === 0) return say("headlineFlat", figures);
  if (3 * Math.max(up, down) < 2 * current.length) return say("headlineMixed", figures);
  return say(up > down ? "headlineRise" : "headlineFall", figures);
}

function showLead(horizon) {
  const current = ofSource(chosen.source).filter(isCurrent);
  if (!current.length) return find("#lead").replaceChildren(element("h1", say("headlineNone")));
  const medians = HORIZONS.map((at) => {
    const changes = current.map((series) => changeAt(series, at));
    const counts = { up: whole(countMoving(changes, 1)), down: whole(countMoving(changes, -1)) };
    return figure(
      say("medianChange", { span: span(at) }),
      change(quantile(changes, 0.5)),
      say("upAndDown", counts),
    );
  });
  const { ratio } = pooled(
    current.flatMap((series) => scoresOf(series)),
    horizon,
  );
  const skill = figure(
    say("againstNaive"),
    fixed(ratio, 2),
    say("againstNaiveNote", { span: span(horizon) }),
  );
  const month = monthName(
    quantile(
      current.map((series) => series.origin),
      1,
    ),
  );
  find("#lead").replaceChildren(
    element("h1", headline(current, horizon)),
    element("p.standfirst", say("standfirst", { source: translate("source", chosen.source), month })),
    element("dl.figures", [...medians, skill]),
  );
}

function showSources() {
  const tabs = SOURCES.map((source) =>
    tab(
      [translate("source", source), element("small", whole(matching(source).length))],
      source === chosen.source,
      () => {
        chosen.source = source;
        showOverview();
      },
    ),
  );
  find("#sources").replaceChildren(...tabs);
  find("#sources").hidden = tabs.length < 2;
}

function showUnforecast(listed) {
  find("#unforecast").hidden = !listed.length;
  const reason = (series) =>
    series.stale ? say("endsIn", { month: monthName(series.origin) }) : series.reason || say("notRunYet");
  fill(
    "unforecast",
    table([REGION_COLUMN, { title: say("reason"), style: ".text.prose", cell: reason }], listed),
  );
}

function sortBy(by, horizon) {
  const again = by === chosen.order.by && horizon === Number(filters.horizon.value);
  chosen.order = { by, sign: again ? -chosen.order.sign : -1 };
  filters.horizon.value = horizon;
  showOverview();
  find("#ranking [aria-sort] button")?.focus();
}

function showOverview() {
  const horizon = Number(filters.horizon.value);
  const found = matching(chosen.source);
  const listed = ranked(found.filter(isCurrent), chosen.order, horizon);
  find("#simulated").hidden = !isSimulated(chosen);
  find("#changes").hidden = find("#accuracy").hidden = !listed.length;
  showSources();
  showLead(horizon);
  showRanking(listed, chosen.order, horizon, sortBy);
  showHeat(listed);
  showChanges(listed);
  showAccuracy(listed);
  showUnforecast(found.filter((series) => !isCurrent(series)));
}

function setUpFilters() {
  filters.horizon.append(...HORIZONS.map((horizon) => new Option(span(horizon), horizon)));
  filters.horizon.value = HORIZONS.at(-1);
  filters.level.parentElement.hidden = !SERIES.some((series) => series.district);
  filters.market.parentElement.hidden = !SERIES.some((series) => series.market);
  find("#filters").oninput = showOverview;
  find("#filters").onsubmit = (event) => event.preventDefault();
}
