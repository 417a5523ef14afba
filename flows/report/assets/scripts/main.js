// Shows the page that the address names, on the screen or on paper.

const REPORT_TITLE = document.title;

let onPaper = false;
// "overview", or the name of a region or group.
let pageShown = null;
// Where the reader left the overview, to return there.
let overviewPlace = { scroll: 0 };

function showMissing(chosen, series, exact) {
  const { group, city, district, market, source } = chosen;
  // A city with prices only for its districts opens at the first of them, with no apology.
  const lacksRegion = (city || group) && !exact && (!series || source || district);
  const lacksSource = source && !SOURCES.includes(source);
  const name = joined(group && translate("group", group), city, district);
  const wanted = joined(name, marketAndSource({ market, source }));
  find("#missing").textContent = say(series ? "missingInstead" : "missing", { wanted });
  find("#missing").hidden = !lacksRegion && !lacksSource;
}

function arriveAtRegion() {
  find("#heading h1").focus({ preventScroll: true });
  scrollTo(0, 0);
}

function returnToOverview({ scroll, part, href }) {
  const links = [...(part?.querySelectorAll("a") ?? [])];
  links.find((link) => link.href === href)?.focus({ preventScroll: true });
  scrollTo(0, scroll);
}

function route() {
  const [chosen, focused] = [address(), document.activeElement];
  const named = chosen.city || chosen.group;
  const { series, exact } = named ? namedSeries(chosen) : {};
  if (pageShown === "overview") {
    overviewPlace = { scroll: scrollY, part: focused.closest(".body"), href: focused.href };
  }
  if (!named) find(".back").href = location.hash || "#";

  find("#overview").hidden = Boolean(series);
  find("#region").hidden = !series;
  const { title, simulated } = series ? showRegion(series, chosen) : showOverview(named ? {} : chosen);
  document.title = joined(title, REPORT_TITLE);
  find("#simulated").hidden = !simulated;
  showMissing(chosen, series, exact);

  const [before, page] = [pageShown, series ? regionName(series) : "overview"];
  pageShown = page;
  if (page === before || !before) document.getElementById(focused.id)?.focus({ preventScroll: true });
  else if (series) arriveAtRegion();
  else returnToOverview(overviewPlace);
}

// A browser prints at once, so the charts cannot wait to hear of their new size.
function drawFor(paper) {
  onPaper = paper;
  drawCharts();
}

// Nothing can be unfolded on paper.
addEventListener("beforeprint", () => {
  document.querySelectorAll("details").forEach((details) => (details.open = true));
  document.querySelectorAll("main:not([hidden]) tr.more").forEach((fold) => fold.click());
  drawFor(true);
});
addEventListener("afterprint", () => drawFor(false));
// A tool that saves the page as a picture does so as soon as it has loaded.
addEventListener("load", drawCharts);
addEventListener("hashchange", route);
history.scrollRestoration = "manual";
setUpFilters();
route();
