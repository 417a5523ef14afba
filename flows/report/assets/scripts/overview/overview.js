// The overview shows one source at a time, since an index and listing prices do not compare.

const FILTERS = ["search", "horizon", "direction", "market", "level"];
const ENGLISH_SUFFIX = /\s+(city|shi|district|qu|county)\b/gi;
const controls = find("#filters").elements;

// A source with current forecasts comes first: the official index, then the others by size.
const standing = (source) =>
  ofSource(source).filter((series) => hasForecast(series) && !series.stale).length *
  (source === "nbs" ? SERIES.length : 1);
const SOURCES = distinct(SERIES.map((series) => series.source)).sort(
  (one, other) => standing(other) - standing(one) || ofSource(other).length - ofSource(one).length,
);
const LONGEST = Math.max(largest(SERIES.filter(hasForecast).map((series) => series.forecast.length)), 1);
const HORIZONS = horizonsUpTo(LONGEST, [1, 3, 12, 24]);
const DEFAULT_HORIZON = Math.min(LONGEST, YEAR);

let outlookShown = null;

// Sets the form from the address, and reads it back, so that a choice which the form lacks is dropped.
function chosenFilters(chosen) {
  for (const name of FILTERS) {
    if (controls[name].value !== chosen[name]) controls[name].value = chosen[name] ?? "";
    if (controls[name].selectedIndex < 0) controls[name].value = name === "horizon" ? DEFAULT_HORIZON : "";
  }
  const filters = Object.fromEntries(FILTERS.map((name) => [name, controls[name].value]));
  return { ...filters, horizon: Number(filters.horizon) };
}

function matching(source, { search, horizon, direction: expected, market, level }) {
  const [key, sign] = [searchKey(search.replace(ENGLISH_SUFFIX, "")), expected === "rise" ? 1 : -1];
  return ofSource(source).filter(
    (series) =>
      (!key || searchKeys(series).some((name) => name.includes(key))) &&
      (!market || series.market === market) &&
      (!level || Boolean(series.district) === (level === "district")) &&
      (!expected || (hasForecast(series) && direction(changeAt(series, horizon)) === sign)),
  );
}

// Paper has no form, so the filters are named there.
function filtersInWords(source) {
  const shown = (control) => control.selectedOptions?.[0].text ?? control.value;
  const set = FILTERS.filter((name) => controls[name].value);
  const named = set.map((name) => say("named", { name: say(name), value: shown(controls[name]) }));
  return joined(translate("source", source), ...named);
}

function showSources(shown, filters) {
  const sourceTab = (source, at) => {
    const name = [translate("source", source), element("small", whole(matching(source, filters).length))];
    return tab(`source-${at}`, name, source === shown, { source });
  };
  find("#sources").replaceChildren(...SOURCES.map(sourceTab));
  find("#sources").hidden = SOURCES.length < 2;
}

// Where a search finds nothing here, it may in another source.
function foundElsewhere(filters) {
  const sources = SOURCES.filter((source) => matching(source, filters).length);
  const to = (source) =>
    element("a", translate("source", source), { href: addressOf({ ...address(), source }) });
  return sources.length > 0 && element("p.links", [say("foundIn"), sources.map(to)]);
}

function whyUnranked(series) {
  if (!hasForecast(series)) return series.reason || say("notRunYet");
  return series.caveats.map((caveat) => caveatText(series, caveat)).join(" ");
}

function showUnranked(listed) {
  const columns = [REGION_COLUMN, { title: say("reason"), style: ".text.prose", cell: whyUnranked }];
  fill("unranked", listed.length > 0 && table(columns, listed));
}

function showContents() {
  const sections = [...document.querySelectorAll("#overview section:not([hidden])")];
  const jump = (section) => {
    const heading = section.querySelector("h2");
    const onclick = () => [section.scrollIntoView(), heading.focus({ preventScroll: true })];
    return element("button", say(`${section.id}Short`), { type: "button", onclick });
  };
  find("#contents").replaceChildren(...sections.map(jump));
}

function showOverview(chosen) {
  const source = SOURCES.includes(chosen.source) ? chosen.source : SOURCES[0];
  const filters = chosenFilters(chosen);
  const [found, ranks] = [matching(source, filters), new Set(comparable(ofSource(source)))];
  const order = chosenOrder(chosen);
  const listed = ranked(
    found.filter((series) => ranks.has(series)),
    order,
    filters.horizon,
  );

  showSources(source, filters);
  if (source !== outlookShown) showOutlook((outlookShown = source));
  find("#filtersInWords").textContent = filtersInWords(source);
  if (listed.length) showRanking(listed, order, filters.horizon);
  else fill("ranking", note(say("noMatch")), !found.length && foundElsewhere(filters));
  showHeat(listed);
  fill("accuracy", listed.length > 0 && accuracyOf(listed));
  showUnranked(found.filter((series) => !ranks.has(series)));
  showContents();
  return { title: translate("source", source), simulated: isSimulated({ source }) };
}

function setUpFilters() {
  controls.horizon.append(...HORIZONS.map((horizon) => new Option(span(horizon), horizon)));
  controls.level.parentElement.hidden = !SERIES.some((series) => series.district);
  controls.market.parentElement.hidden = !SERIES.some((series) => series.market);
  // A new direction brings its own order.
  find("#filters").oninput = ({ target: { name, value } }) =>
    choose({ source: outlookShown, [name]: value, ...(name === "direction" && { sort: "", order: "" }) });
  find("#filters").onsubmit = (event) => event.preventDefault();
}
